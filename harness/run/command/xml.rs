//! The results in a gtest or JUnit XML file.

use crate::model::record::CaseResult;
use crate::model::status::Status;
use roxmltree::{Document, Node};

const OUTSIDE: &str = "(outside any test)";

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
    let mut results: Vec<CaseResult> = cases.map(result).collect();
    let counts_a_failure = |suite: Node<'_, '_>| {
        let mut counts = ["failures", "errors"].into_iter().filter_map(|key| suite.attribute(key));
        counts.any(|count| count.trim().parse::<u64>().is_ok_and(|count| count > 0))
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

fn result(case: Node<'_, '_>) -> CaseResult {
    let child = |tags: &[&str]| case.children().find(|child| tags.contains(&child.tag_name().name()));
    let marked = |words: &[&str]| {
        ["status", "result"].iter().any(|key| case.attribute(*key).is_some_and(|word| words.contains(&word)))
    };
    // ctest writes a test that it could not start as skipped, and begins the reason of a true skip with `SKIP_`.
    let unstarted = child(&["skipped"]).filter(|skipped| {
        marked(&["notrun"])
            && case.attribute("classname") == case.attribute("name")
            && skipped.attribute("message").is_some_and(|reason| !reason.starts_with("SKIP_"))
    });
    // A test that passed only on a retry counts as failed, since that is a sign of a race.
    let (status, detail) = if let Some(failure) = child(&["failure", "flakyFailure", "flakyError"]) {
        (Status::Fail, Some(failure))
    } else if let Some(error) = child(&["error"]).or(unstarted) {
        (Status::Error, Some(error))
    } else if marked(&["fail", "failed"]) {
        (Status::Fail, None)
    } else if child(&["skipped"]).is_some() || marked(&["notrun", "disabled", "skipped", "suppressed"]) {
        (Status::Skip, child(&["skipped"]))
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
    let said = detail
        .into_iter()
        .flat_map(|node| [node.text(), node.attribute("message")])
        .flatten()
        .map(str::trim)
        .find(|text| !text.is_empty());
    CaseResult {
        message: (status != Status::Pass)
            .then(|| said.unwrap_or("the program gave no reason").chars().take(4096).collect()),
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
