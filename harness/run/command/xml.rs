//! The results in a gtest or JUnit XML file.

use crate::model::record::CaseResult;
use crate::model::status::Status;
use roxmltree::{Document, Node};

pub const OUTSIDE: &str = "(outside any test)";

/// The words that tools put in `status` and `result`, in lower case and with only their letters.
const WORDS: [(Status, &str); 4] = [
    (
        Status::Pass,
        "run completed complete executed pass passed passing success successful succeeded ok fixed",
    ),
    (Status::Fail, "fail failed failure failing regression flaky"),
    (
        Status::Error,
        "error errored broken crash crashed abort aborted timeout timedout interrupted cancelled",
    ),
    (Status::Skip, "notrun disabled skip skipped suppressed ignored filtered pending untested xfail xfailed"),
];

#[derive(Debug, thiserror::Error)]
pub enum XmlError {
    #[error("it is not XML: {0}")]
    Malformed(#[from] roxmltree::Error),
    #[error("it starts with <{0}>, not <testsuites> or <testsuite>")]
    OtherRoot(String),
}

/// One result for each `<testcase>`, with its name as the case, and one for each failure outside any test case.
pub fn read(text: &str) -> Result<Vec<CaseResult>, XmlError> {
    let document = Document::parse(text.trim_start())?;
    let root = document.root_element();
    if !is_suite(root) {
        return Err(XmlError::OtherRoot(root.tag_name().name().to_owned()));
    }
    // `--gtest_list_tests` writes this, with a bare <testcase> for each test that it did not run.
    if root.has_tag_name("testsuites")
        && root.attribute("name") == Some("AllTests")
        && !root.has_attribute("failures")
    {
        return Ok(Vec::new());
    }
    // A suite whose set-up failed holds the error itself.
    let is_broken = |node: &Node<'_, '_>| {
        is_suite(*node)
            && node.children().any(|child| child.has_tag_name("error") || child.has_tag_name("failure"))
    };
    let cases = root.descendants().filter(|node| node.has_tag_name("testcase") || is_broken(node));
    let mut results = Vec::new();
    for case in cases {
        let own = result(case);
        // An error after a failure, as in the tear-down, needs an `xfail` rule of its own.
        let error = case.children().find(|child| child.has_tag_name("error") && own.status == Status::Fail);
        let error =
            error.map(|error| CaseResult { status: Status::Error, message: said(error), ..own.clone() });
        results.extend([own].into_iter().chain(error));
    }
    let counts_a_failure = |suite: Node<'_, '_>| {
        let mut counts = ["failures", "errors"].into_iter().filter_map(|key| suite.attribute(key));
        counts.any(|count| count.trim().parse::<u64>().is_ok_and(|count| count > 0))
            || marks(suite).any(|(_, status)| status.is_some_and(|status| !status.is_ok()))
    };
    if results.iter().all(|result| result.status.is_ok())
        && root.descendants().any(|node| is_suite(node) && counts_a_failure(node))
    {
        let message = Some("the results count a failure that no test holds".to_owned());
        results.push(CaseResult { message, ..CaseResult::new(OUTSIDE, "", Status::Fail) });
    }
    Ok(results)
}

fn is_suite(node: Node<'_, '_>) -> bool {
    node.has_tag_name("testsuites") || node.has_tag_name("testsuite")
}

/// The words in `status` and `result`, each with its meaning if it is known.
fn marks<'a>(node: Node<'a, '_>) -> impl Iterator<Item = (&'a str, Option<Status>)> {
    let words = ["status", "result"].into_iter().filter_map(move |key| node.attribute(key));
    words.map(str::trim).filter(|word| !word.is_empty()).map(|word| {
        let letters = word.to_lowercase().replace(['-', '_', ' '], "");
        let known = WORDS.iter().find(|(_, words)| words.split(' ').any(|known| known == letters));
        (word, known.map(|(status, _)| *status))
    })
}

/// The text of a `<failure>` or the like.
fn said(detail: Node<'_, '_>) -> Option<String> {
    let texts = [detail.text(), detail.attribute("message")];
    let text = texts.into_iter().flatten().map(str::trim).find(|text| !text.is_empty());
    text.map(|text| text.chars().take(4096).collect())
}

/// After a skip in its global set-up, gtest reports each test as completed. Only its start time, zero, gives it away.
fn never_started(case: Node<'_, '_>) -> bool {
    let is_zero = |node: Node<'_, '_>| {
        node.attribute("timestamp")
            .map(|time| time.starts_with("1970-01-01") || time.starts_with("1969-12-31"))
    };
    let root = case.document().root_element();
    case.attribute("result") == Some("completed")
        && is_zero(case) == Some(true)
        && is_zero(root) == Some(false)
}

fn result(case: Node<'_, '_>) -> CaseResult {
    let child = |tags: &[&str]| case.children().find(|child| tags.contains(&child.tag_name().name()));
    let marked = |wanted| marks(case).find(|(_, status)| *status == wanted).map(|(word, _)| word);
    let marked_as = |word| Some(format!("the program marked it `{word}`"));
    // ctest writes a test that it could not start as skipped, and begins the reason of a true skip with `SKIP_`.
    let unstarted = child(&["skipped"]).filter(|skipped| {
        case.attribute("status") == Some("notrun")
            && case.attribute("classname") == case.attribute("name")
            && skipped.attribute("message").is_some_and(|reason| !reason.starts_with("SKIP_"))
    });
    // A test that passed only on a retry counts as failed, since that is a sign of a race.
    let (status, message) = if let Some(failure) = child(&["failure", "flakyFailure", "flakyError"]) {
        (Status::Fail, said(failure))
    } else if let Some(error) = child(&["error"]).or(unstarted) {
        (Status::Error, said(error))
    } else if let Some(word) = marked(Some(Status::Fail)) {
        (Status::Fail, marked_as(word))
    } else if let Some(word) = marked(Some(Status::Error)) {
        (Status::Error, marked_as(word))
    } else if child(&["skipped"]).is_some() || marked(Some(Status::Skip)).is_some() {
        (Status::Skip, child(&["skipped"]).and_then(said))
    } else if let Some(word) = marked(None) {
        (
            Status::Error,
            Some(format!("the program marked it `{word:.80}`, which is not known to mean a pass")),
        )
    } else if never_started(case) {
        (Status::Skip, Some("the program never started it".to_owned()))
    } else {
        (Status::Pass, None)
    };
    let name =
        match (case.attribute("classname").unwrap_or_default(), case.attribute("name").unwrap_or_default()) {
            // gtest reports a failure outside any test as a case with no name.
            ("", "") => OUTSIDE.to_owned(),
            (class, name) if class.is_empty() || class == name => name.to_owned(),
            (class, name) => format!("{class}.{name}"),
        };
    CaseResult {
        message: (status != Status::Pass)
            .then(|| message.unwrap_or_else(|| "the program gave no reason".to_owned())),
        seconds: case
            .attribute("time")
            .and_then(|time| time.parse().ok())
            .filter(|time: &f64| time.is_finite())
            .unwrap_or(0.0),
        ..CaseResult::new(&name.replace(char::is_control, " "), "", status)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<String> {
        read(text).unwrap().into_iter().map(|result| format!("{} {}", result.case, result.status)).collect()
    }

    #[test]
    fn reads_each_dialect() {
        let text = r#"<testsuites><testsuite>
            <testcase classname="Gemm" name="Small" status="run" result="completed" time="0.5"/>
            <testcase classname="Gemm" name="Big" status="run"><failure message="short">long text</failure></testcase>
            <testcase classname="Gemm" name="Fp8" status="run" result="skipped"/>
            <testcase classname="Gemm" name="DISABLED_Old" status="notrun" result="suppressed"/>
            <testcase classname="smoke" name="smoke" status="fail"/>
            <testcase classname="gone" name="gone" status="notrun"><skipped message="Unable to find executable"/></testcase>
            <testcase classname="fp8" name="fp8" status="notrun"><skipped message="SKIP_RETURN_CODE=77"/></testcase>
            <testcase name="setup"><error message="no fixture"/></testcase>
            <testcase name="racy"><flakyFailure/></testcase>
        </testsuite></testsuites>"#;
        let expected = [
            "Gemm.Small pass",
            "Gemm.Big fail",
            "Gemm.Fp8 skip",
            "Gemm.DISABLED_Old skip",
            "smoke fail",
            "gone error",
            "fp8 skip",
            "setup error",
            "racy fail",
        ];
        assert_eq!(found(text), expected);
        assert_eq!(read(text).unwrap()[1].message.as_deref(), Some("long text"));
    }

    #[test]
    fn only_a_word_that_means_a_pass_is_one() {
        for (attributes, status) in [
            ("status='PASSED'", "pass"),
            ("status='' result=' Success '", "pass"),
            ("status='FAILED'", "fail"),
            ("status='run' result='Failure'", "fail"),
            ("status='skipped' result='failed'", "fail"),
            ("status='error'", "error"),
            ("status='Timed Out'", "error"),
            ("status='run' result='gremlins'", "error"),
            ("status='NOT_RUN'", "skip"),
        ] {
            let text = format!("<testsuite><testcase name='a' {attributes}/></testsuite>");
            assert_eq!(found(&text), [format!("a {status}")], "{attributes}");
        }
        assert_eq!(
            found("<testsuite status='Aborted'><testcase name='a'/></testsuite>"),
            ["a pass", "(outside any test) fail"]
        );
    }

    #[test]
    fn an_error_does_not_hide_behind_a_failure() {
        let text = "<testsuite><testcase name='a'><failure/><error/></testcase></testsuite>";
        assert_eq!(found(text), ["a fail", "a error"]);
    }

    #[test]
    fn finds_a_failure_that_no_case_holds() {
        assert_eq!(
            found("<testsuite name='s'><error/><testcase name='a'/></testsuite>"),
            ["s error", "a pass"]
        );
        assert_eq!(
            found("<testsuites><testsuite errors='1'><testcase name='a'/></testsuite></testsuites>"),
            ["a pass", "(outside any test) fail"]
        );
        assert_eq!(
            found("<testsuite failures='1'><testcase name='a'><failure/></testcase></testsuite>"),
            ["a fail"]
        );
    }

    #[test]
    fn refuses_what_is_cut_short_or_of_another_kind() {
        assert!(read("<testsuites><testcase name='a'/>").unwrap_err().to_string().contains("not XML"));
        assert!(read("<html/>").unwrap_err().to_string().contains("<html>"));
    }
}
