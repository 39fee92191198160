//! Two runs that want one card. `run` shares it, and `bench` has it alone.

use crate::support::double::Card;
use crate::support::eventually;
use std::fs::{self, File};
use std::process::{Child, Stdio};

const SUITE: &str = "[[test]]\nname = 'a'\ncommand = ['sh', 'lock.sh']\ncases = [{}]\nbench = [{}]";
const WAITING: &str = "waiting for another wavecheck to finish with hip:0";

/// A wavecheck that ends with its test.
struct Started(Child);

impl Started {
    fn new(card: &Card, who: &str, command: &str) -> Self {
        let said = File::create(card.sandbox.path(who)).unwrap();
        Self(card.command(&[command]).env("WHO", who).stdout(Stdio::null()).stderr(said).spawn().unwrap())
    }

    fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }

    #[track_caller]
    fn passes(mut self) {
        assert_eq!(eventually("a run's end", || self.0.try_wait().unwrap()).code(), Some(0));
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Starts `first`, which stays on the card, and then `second`. Returns once that has ended or says that it waits.
fn contend(first: &str, second: &str) -> (Card, Started, Started) {
    let card = Card::new().suite(SUITE);
    card.sandbox
        .write("suites/card/lock.sh", include_str!("lock.sh"))
        .write("hold-first", "")
        .write("log", "");
    let mut first = Started::new(&card, "first", first);
    eventually("the first run's start", || {
        assert!(!first.has_ended(), "{}", card.sandbox.read("first"));
        (card.sandbox.read("log") == "first starts\n").then_some(())
    });
    let mut second = Started::new(&card, "second", second);
    eventually("the second run", || {
        (second.has_ended() || card.sandbox.read("second").contains(WAITING)).then_some(())
    });
    (card, first, second)
}

on_the_double! {
    fn two_runs_share_a_card() {
        let (card, first, second) = contend("run", "run");
        assert_eq!(card.sandbox.read("log"), "first starts\nsecond starts\nsecond ends\n");
        second.passes();
        fs::remove_file(card.sandbox.path("hold-first")).unwrap();
        first.passes();
    }

    fn a_bench_has_the_card_alone() {
        for commands @ (first, second) in [("bench", "run"), ("run", "bench"), ("bench", "bench")] {
            let (card, first, second) = contend(first, second);
            fs::remove_file(card.sandbox.path("hold-first")).unwrap();
            first.passes();
            second.passes();
            let log = card.sandbox.read("log");
            assert_eq!(log, "first starts\nfirst ends\nsecond starts\nsecond ends\n", "{commands:?}");
        }
    }

    fn a_bench_that_is_killed_frees_the_card() {
        let (card, first, second) = contend("bench", "run");
        assert_eq!(card.sandbox.read("log"), "first starts\n");
        drop(first);
        second.passes();
    }
}
