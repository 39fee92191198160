#!/bin/sh
# Says in the log when it starts and ends, and between the two waits for its file to be removed.
echo "$WHO starts" >>../../log
while [ -e "../../hold-$WHO" ]; do sleep 0.02; done
echo "$WHO ends" >>../../log
echo "case,time_us"
echo "only,10"
