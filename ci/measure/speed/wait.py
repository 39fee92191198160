"""How long a whole `bench` takes, beside an older build on the cases that it had."""

import statistics

from .common import Goal, Setup, heading, row

ROUNDS = 5


def measure(setup: Setup) -> list[Goal]:
    what, target = "The bundled `bench` of e5dd17a, whole command, warm cache", "3 times less than that build"
    if not setup.before:
        return [Goal(what, "not measured: pass --before", target, False)]
    # The first run of each fills its cache.
    cases = [result["case"] for result in setup.run("bench", "--bundled", binary=setup.before)[0]]
    command = ["bench", "--bundled", "--exact", *cases]
    setup.run(*command)
    builds = {"e5dd17a": setup.before, "This one": setup.binary}
    rounds = [{name: setup.run(*command, binary=binary) for name, binary in builds.items()} for _ in range(ROUNDS)]

    heading("Build", f"Seconds for {len(cases)} cases", f"Range in {ROUNDS} runs", "Of which timing")
    medians = []
    for name in builds:
        whole = [runs[name][1] for runs in rounds]
        timing = statistics.median(sum(result["timing"]["seconds"] for result in runs[name][0]) for runs in rounds)
        medians.append(statistics.median(whole))
        row(name, f"{medians[-1]:.2f}", f"{min(whole):.2f} to {max(whole):.2f}", f"{timing:.2f}")
    ratio = medians[0] / medians[1]
    return [Goal(what, f"{ratio:.2f} times less", target, ratio >= 3)]
