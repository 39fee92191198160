//! Queues of device work, the events that time it, and graphs that replay it.
#![allow(unsafe_code)]

use super::table::{self, Handle};
use super::{Context, Error};

/// A queue whose work runs in order.
pub struct Stream {
    pub(super) context: Context,
    pub(super) handle: Handle,
}

/// A point in a stream, with the time at which the device reached it.
pub struct Event {
    context: Context,
    handle: Handle,
}

/// Recorded work. It holds device addresses and kernels, so it is launched only while those live.
pub struct Graph {
    context: Context,
    recording: Handle,
    instance: Handle,
}

impl Stream {
    pub fn new(context: Context) -> Result<Self, Error> {
        let (api, flags) = (context.api, context.api.constant(table::NON_BLOCKING).cast_unsigned());
        // SAFETY: it writes one handle.
        let handle = api.get("create a stream", |out| unsafe { (api.calls.stream_create)(out, flags) })?;
        Ok(Self { context, handle })
    }

    pub fn context(&self) -> Context {
        self.context
    }

    /// Waits for all enqueued work. Any error counts as a device fault.
    pub fn wait(&self) -> Result<(), Error> {
        let api = self.context.api;
        // SAFETY: this owns the stream.
        api.check(unsafe { (api.calls.stream_wait)(self.handle) }, "finish the GPU's work")
            .map_err(make_sticky)
    }

    /// Enqueues `event`.
    pub fn record(&self, event: &Event) -> Result<(), Error> {
        let api = self.context.api;
        // SAFETY: both handles are live.
        api.check(unsafe { (api.calls.event_record)(event.handle, self.handle) }, "record an event")
    }

    /// Records, without running, what `enqueue` puts on this stream.
    pub fn capture<E: From<Error>>(&self, enqueue: impl FnOnce() -> Result<(), E>) -> Result<Graph, E> {
        let (api, doing) = (self.context.api, "capture a graph");
        if self.handle.is_null() {
            return Err(Error::recoverable("a host function may launch on any stream").into());
        }
        api.check_capture()?;
        let mode = api.constant(table::CAPTURE_THIS_THREAD);
        // SAFETY: this owns the stream.
        api.check(unsafe { (api.calls.capture_begin)(self.handle, mode) }, doing)?;
        let enqueued = enqueue();
        // The capture ends on every path, or the stream would stay unusable.
        let mut graph =
            Graph { context: self.context, recording: Handle::default(), instance: Handle::default() };
        // SAFETY: it writes one handle.
        let ended = api.check(unsafe { (api.calls.capture_end)(self.handle, &mut graph.recording) }, doing);
        enqueued?;
        ended?;
        // SAFETY: it writes one handle, and the recording is live.
        graph.instance =
            api.get(doing, |out| unsafe { (api.calls.graph_instantiate)(out, graph.recording, 0) })?;
        Ok(graph)
    }

    /// Enqueues one replay of `graph`.
    pub fn replay(&self, graph: &Graph) -> Result<(), Error> {
        let api = self.context.api;
        // SAFETY: both handles are live.
        api.check(unsafe { (api.calls.graph_launch)(graph.instance, self.handle) }, "launch a graph")
    }
}

impl Event {
    /// Only HIP, from 5.6 on, has events that are not `fenced`. They do not write the caches back to memory.
    pub fn new(context: Context, fenced: bool) -> Result<Self, Error> {
        let (api, flags) =
            (context.api, if fenced { 0 } else { table::HIP_UNFENCED_EVENT[0].cast_unsigned() });
        // SAFETY: it writes one handle.
        let handle = api.get("create an event", |out| unsafe { (api.calls.event_create)(out, flags) })?;
        Ok(Self { context, handle })
    }

    /// Waits for this event, and gives the milliseconds since `start` as the runtime reports them: some have reported negative times.
    pub fn milliseconds_since(&self, start: &Self) -> Result<f32, Error> {
        let api = self.context.api;
        // SAFETY: this owns the event.
        api.check(unsafe { (api.calls.event_wait)(self.handle) }, "finish the GPU's work")
            .map_err(make_sticky)?;
        // SAFETY: it writes one float, and both events are live.
        api.get("read an event's time", |out| unsafe {
            (api.calls.event_elapsed)(out, start.handle, self.handle)
        })
    }
}

fn make_sticky(error: Error) -> Error {
    Error { sticky: true, ..error }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: this owns the stream.
        unsafe { (self.context.api.calls.stream_destroy)(self.handle) };
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: this owns the event.
        unsafe { (self.context.api.calls.event_destroy)(self.handle) };
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // The recording goes last: in older HIP an instance points into it.
        let calls = &self.context.api.calls;
        for (destroy, handle) in
            [(calls.instance_destroy, self.instance), (calls.graph_destroy, self.recording)]
        {
            if !handle.is_null() {
                // SAFETY: this owns both handles.
                unsafe { destroy(handle) };
            }
        }
    }
}
