//! The addresses at which a kernel looks for its runtime's services.

use std::ops::Range;

/// The buffers through which waves talk to the host. No access to them is a race, and none orders other accesses.
pub const MAILBOXES: Range<u64> = 0xfe80_0000_0000..0xfec0_0000_0000;

/// The services that are not offered: the hidden argument that points to each, and its name in a message.
const WITHHELD: [(&str, &str); 4] = [
    ("heap_v1", DEVICE_MALLOC),
    ("multigrid_sync_arg", "service: a cooperative launch"),
    ("default_queue", "service: a launch from the device"),
    ("completion_action", "service: a launch from the device"),
];

pub const DEVICE_MALLOC: &str = "service: `malloc` or `new` on the device";

/// The value of the hidden argument `name`, if its service is withheld. Nothing lies near that address.
pub fn withheld_pointer(name: &str) -> Option<u64> {
    let index = WITHHELD.iter().position(|(argument, _)| *argument == name)?;
    Some(MAILBOXES.end + ((index as u64) << 32))
}

/// The service that an access to `address` asks for, if it is withheld.
pub(super) fn withheld_at(address: u64) -> Option<&'static str> {
    WITHHELD.get((address.checked_sub(MAILBOXES.end)? >> 32) as usize).map(|(_, service)| *service)
}
