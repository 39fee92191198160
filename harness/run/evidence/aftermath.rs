//! Follows up each failure on an AMD card. It adds to a result, and never changes its status.

use super::twin::{emulator_for, on_emulator};
use crate::measure::Sensors;
use crate::model::chip::Vendor;
use crate::model::record::{CaseResult, DriverReport, Emulated};
use crate::model::status::Status;
use crate::run::executor::{Executor, Settings};
use crate::run::planned::PlannedCase;
use crate::run::task::HARSH_OVER_TIMEOUT;
use crate::support::exit::ExitError;
use crate::support::privacy::anonymise;
use crate::toolchain::device::{Device, Health};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

const VARIABLE: &str = "WAVECHECK_EMULATE_FAILURES";
/// How long the emulator may take over all the failures of a run.
const BUDGET: Duration = Duration::from_secs(60);
/// With less than this left, a case is not begun.
const LEAST: Duration = Duration::from_secs(1);
const DRIVER_LIMIT: Duration = Duration::from_secs(5);

pub struct Aftermath<'a> {
    devices: &'a [Device],
    /// The run's own, with nothing to write.
    settings: Settings,
    health: Vec<Option<Arc<Mutex<Health>>>>,
    /// What is left of the emulator's time. `None` if the user wants none.
    left: Option<Mutex<Duration>>,
}

impl<'a> Aftermath<'a> {
    /// Starts to listen to the driver of each AMD card among `devices`.
    pub fn open(devices: &'a [Device], settings: &Settings) -> Result<Self, ExitError> {
        let budget = match std::env::var(VARIABLE).ok().filter(|text| !text.is_empty()) {
            None => BUDGET,
            Some(text) => text
                .trim()
                .parse()
                .ok()
                .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
                .ok_or_else(|| {
                    ExitError::usage(format!(
                        "{VARIABLE} is `{text}`; give seconds, or 0 to emulate no failure"
                    ))
                })?,
        };
        let watch =
            |device| is_amd_card(device).then(|| Health::watch(device))?.map(Mutex::new).map(Arc::new);
        Ok(Self {
            devices,
            settings: Settings { dump: None, printf: false, trace: None, ..settings.clone() },
            health: devices.iter().map(watch).collect(),
            left: (!budget.is_zero()).then(|| Mutex::new(budget)),
        })
    }

    /// `results` are those of `planned`, whose own comes last.
    pub fn follow(&self, planned: &PlannedCase, mut results: Vec<CaseResult>) -> Vec<CaseResult> {
        let Some(own) = results.last_mut().filter(|_| is_amd_card(&self.devices[planned.device])) else {
            return results;
        };
        if matches!(own.status, Status::Crash | Status::Timeout) {
            own.driver = Some(Box::new(self.ask_driver(planned.device)));
        }
        let went_wrong = matches!(own.status, Status::Fail | Status::Crash | Status::Timeout);
        if let Some(left) = self.left.as_ref().filter(|_| went_wrong && planned.work().is_some()) {
            own.emulated.get_or_insert_with(|| Box::new(self.emulate(planned, left)));
        }
        results
    }

    /// The driver's files can block while a card hangs, so a thread reads them that can be left behind.
    fn ask_driver(&self, index: usize) -> DriverReport {
        let (health, device, (sender, answer)) =
            (self.health[index].clone(), self.devices[index].clone(), mpsc::channel());
        std::thread::spawn(move || {
            let counts =
                health.as_ref().and_then(|health| Some(health.try_lock().ok()?.read())).unwrap_or_default();
            let sensors = Sensors::open(&device).map(|sensors| sensors.read());
            let _ = sender.send(DriverReport { sensors, ..counts });
        });
        answer.recv_timeout(DRIVER_LIMIT).unwrap_or_default()
    }

    fn emulate(&self, planned: &PlannedCase, left: &Mutex<Duration>) -> Emulated {
        let answer = |status, message| Emulated { status, message, differences: None };
        let card = &self.devices[planned.device];
        let Some(emulator) = emulator_for(card) else {
            let chip = &card.platform.target.processor.name;
            return answer(Status::NotRun, Some(format!("{chip} cannot be emulated")));
        };
        let mut left = left.lock().unwrap_or_else(PoisonError::into_inner);
        if *left < LEAST {
            return answer(
                Status::NotRun,
                Some(format!("the run's time for this is used up; {VARIABLE} sets it")),
            );
        }
        // The harsh passes get a multiple of the ordinary ones' time, and all must fit in what is left.
        let share = *left / (1 + HARSH_OVER_TIMEOUT) / self.settings.repeat;
        let limit = share.min(planned.timeout.unwrap_or(self.settings.timeout));
        let twin = PlannedCase { timeout: Some(limit), ..on_emulator(planned, &emulator) };
        let start = Instant::now();
        let (result, _) = Executor::new(&[emulator], &self.settings).run_kernel(&twin, None);
        *left = left.saturating_sub(start.elapsed());
        let message = result.message.as_deref().map(anonymise);
        match result.status {
            Status::Timeout => {
                let limit = format!("it had not finished after {:.1} s\n", start.elapsed().as_secs_f64());
                answer(Status::Timeout, Some(limit + &message.unwrap_or_default()))
            }
            status => answer(status, message),
        }
    }
}

fn is_amd_card(device: &Device) -> bool {
    device.card().is_some_and(|(vendor, _)| vendor == Vendor::Amd)
}
