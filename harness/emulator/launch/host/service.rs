//! Offers a launch the services that its kernel asks for, and collects what it prints.

use super::format::{format, take_string};
use super::hostcall::Hostcalls;
use super::mailbox::Mailbox;
use super::{buffered, hostcall};
use crate::emulator::checks::{Cause, Finding};
use crate::emulator::memory::{Allocation, Use, View};
use crate::emulator::program::Kernel;
use crate::emulator::wave::withheld_pointer;

const HOSTCALL: &str = "hostcall_buffer";
const BUFFERED: &str = "printf_buffer";

/// What a launch prints beyond this is left out.
const MOST_PRINTED_BYTES: usize = 4 << 20;

/// What HIP's `assert` prints before it traps.
const ASSERTION: &str = "Device-side assertion";

/// The value of the hidden argument `name`, if it points to a service.
pub fn pointer(name: &str) -> Option<u64> {
    match name {
        HOSTCALL => Some(hostcall::BUFFER),
        BUFFERED => Some(buffered::BUFFER),
        _ => withheld_pointer(name),
    }
}

fn asks_for(kernel: &Kernel, name: &str) -> bool {
    kernel.metadata.arguments.iter().any(|argument| argument.kind.strip_prefix("hidden_") == Some(name))
}

/// The buffers that `kernel` needs, if at most `waves` of it run at once.
pub fn allocations(kernel: &Kernel, waves: u64) -> Vec<Allocation> {
    let hostcall = asks_for(kernel, HOSTCALL).then(|| hostcall::buffers(waves)).into_iter().flatten();
    let buffers = hostcall.chain(asks_for(kernel, BUFFERED).then(buffered::buffer));
    buffers
        .map(|(at, bytes)| Allocation::new("the runtime's buffer for `printf`", at, bytes, Use::Written))
        .collect()
}

/// The host, for one attempt at a launch.
pub struct Host<'a> {
    kernel: &'a Kernel,
    waves: u64,
    hostcalls: Option<Hostcalls>,
    printed: Vec<u8>,
    /// What `printed` was made from.
    pub messages: Vec<Vec<u8>>,
}

impl<'a> Host<'a> {
    pub fn new(kernel: &'a Kernel, waves: u64) -> Self {
        Self {
            kernel,
            waves,
            hostcalls: asks_for(kernel, HOSTCALL).then(Hostcalls::default),
            printed: Vec::new(),
            messages: Vec::new(),
        }
    }

    /// Answers the waves that wait for the host.
    pub fn serve(&mut self, memory: &mut View) -> Result<(), Box<Finding>> {
        let Some(hostcalls) = &mut self.hostcalls else { return Ok(()) };
        hostcalls.serve(&mut Mailbox(memory), self.waves, &mut |message| {
            // The first word chooses between standard output and standard error.
            let mut rest = message.get(8..).unwrap_or_default();
            let text = format(take_string(&mut rest), rest);
            if self.printed.len() <= MOST_PRINTED_BYTES {
                if !text.is_empty() {
                    self.messages.push(message.to_vec());
                }
                self.printed.extend(&text);
            }
            text.len() as u64
        })
    }

    /// All that was printed. A crash that follows a failed `assert` is given that assertion's message.
    pub fn finish(mut self, memory: &mut View, finding: Option<&mut Finding>) -> String {
        if asks_for(self.kernel, BUFFERED) {
            self.printed
                .extend(buffered::read(&mut Mailbox(memory), &self.kernel.metadata.printf_formats).concat());
        }
        if self.printed.len() > MOST_PRINTED_BYTES {
            self.printed.truncate(MOST_PRINTED_BYTES);
            self.printed
                .extend(format!("\n(what follows {} MiB is left out)\n", MOST_PRINTED_BYTES >> 20).bytes());
        }
        let printed = String::from_utf8_lossy(&self.printed).into_owned();
        if let Some(crash) = finding.filter(|finding| finding.cause == Cause::Crash)
            && let Some(line) = printed.lines().find(|line| line.contains(ASSERTION))
        {
            crash.text = format!("assertion failed: {line}");
        }
        printed
    }
}
