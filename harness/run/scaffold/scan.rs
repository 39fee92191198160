//! Finds kernels in a source's text. Only the text has their parameters' names, and the templates that nothing uses yet.

use regex::Regex;
use std::sync::LazyLock;

/// Comments, literals and preprocessor lines, none of which declares a kernel.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|^[ \t]*#(?:.*\\\n)*.*"#)
        .expect("a valid pattern")
});
static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:\w|::)+|\S").expect("a valid pattern"));

const ATTRIBUTES: [&str; 5] =
    ["__launch_bounds__", "__attribute__", "__maxnreg__", "__cluster_dims__", "noexcept"];
const TYPE_WORDS: &str =
    "const volatile __restrict__ __restrict unsigned signed long short int char float double bool void";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parameter {
    /// Its C++ type. For a template's parameter, that is `typename` or the type of its value.
    pub spelling: String,
    pub name: Option<String>,
    pub default: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Declared {
    /// With its namespaces.
    pub name: String,
    pub template: Vec<Parameter>,
    pub parameters: Vec<Parameter>,
}

pub fn kernels(source: &str) -> Vec<Declared> {
    let text = NOISE.replace_all(source, " ");
    let tokens: Vec<&str> = TOKEN.find_iter(&text).map(|token| token.as_str()).collect();
    let (mut scopes, mut start, mut found) = (Vec::new(), 0, Vec::<Declared>::new());
    for (at, token) in tokens.iter().enumerate().filter(|(_, token)| ["{", "}", ";"].contains(token)) {
        let head = &tokens[std::mem::replace(&mut start, at + 1)..at];
        match (*token, head) {
            ("}", _) => _ = scopes.pop(),
            ("{", [.., "namespace", name]) => scopes.push(format!("{name}::")),
            ("{", _) => {
                let kernel = head.contains(&"__global__").then(|| declared(head, scopes.concat())).flatten();
                found.extend(kernel.filter(|kernel| found.iter().all(|known| known.name != kernel.name)));
                scopes.push(String::new());
            }
            _ => {}
        }
    }
    found
}

fn declared(head: &[&str], scope: String) -> Option<Declared> {
    let (template, mut rest) = match head.iter().position(|token| *token == "template") {
        Some(at) => bracketed(&head[at + 1..]),
        None => (&[][..], head),
    };
    let mut last = None;
    while let Some(open @ 1..) = rest.iter().position(|token| *token == "(") {
        let (name, (inside, after)) = (rest[open - 1], bracketed(&rest[open..]));
        last = Some((name, inside)).filter(|_| !ATTRIBUTES.contains(&name)).or(last);
        rest = after;
    }
    let (name, inside) = last.filter(|(name, _)| *name != ">")?;
    Some(Declared { name: scope + name, template: list(template), parameters: list(inside) })
}

fn step(token: &str) -> i32 {
    i32::from(["(", "<", "["].contains(&token)) - i32::from([")", ">", "]"].contains(&token))
}

/// What lies inside the brackets with which `tokens` start, and what follows them.
fn bracketed<'a>(tokens: &'a [&'a str]) -> (&'a [&'a str], &'a [&'a str]) {
    let (mut depth, is_round) = (0, tokens.first() == Some(&"("));
    let end = tokens.iter().position(|token| {
        depth += if is_round && ["<", ">"].contains(token) { 0 } else { step(token) };
        depth == 0
    });
    end.filter(|end| *end > 0).map_or((&[], &[]), |end| (&tokens[1..end], &tokens[end + 1..]))
}

/// The parameters in a list such as `const float* x, int n`.
pub fn parameters(text: &str) -> Vec<Parameter> {
    list(&Vec::from_iter(TOKEN.find_iter(text).map(|token| token.as_str())))
}

fn list(tokens: &[&str]) -> Vec<Parameter> {
    let mut depth = 0;
    let entries = tokens.split(|token| {
        depth += step(token);
        depth == 0 && *token == ","
    });
    entries.filter(|entry| !matches!(entry, [] | ["void"])).map(parameter).collect()
}

fn parameter(tokens: &[&str]) -> Parameter {
    let mut parts = tokens.splitn(2, |token| *token == "=");
    let (words, default) = (parts.next().unwrap_or_default(), parts.next().map(<[&str]>::concat));
    let (words, star) =
        words.iter().position(|token| *token == "[").map_or((words, ""), |at| (&words[..at], " *"));
    let is_name = |word: &&str| {
        word.chars().all(|c| c.is_alphanumeric() || c == '_')
            && !TYPE_WORDS.split(' ').any(|known| known == *word)
    };
    let (name, spelling) = match words.split_last() {
        Some((last, before)) if is_name(last) && before.iter().any(|word| *word != "const") => {
            (Some(last.to_string()), before)
        }
        _ => (None, words),
    };
    Parameter { spelling: spelling.join(" ") + star, name, default }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_each_definition_with_its_names() {
        let source = r#"
            // __global__ void commented(int a) {}
            #define MAKE(n) __global__ void n() {}
            __global__ void only_declared(float* x);
            namespace lib { namespace { struct S { int a; }; }
            template <class T, int N = 2 * 4>
            static __global__ void __launch_bounds__(N > 4 ? 64 : 32) scan(const T* __restrict__ x, Pair<int, T> p, float y[], unsigned int) {
                printf("}");
            } }
            extern "C" { __attribute__((used)) __global__ void plain(void) {} }"#;
        let shown = |list: &[Parameter]| {
            let one = |one: &Parameter| {
                format!(
                    "{}|{}|{}",
                    one.spelling,
                    one.name.as_deref().unwrap_or("-"),
                    one.default.as_deref().unwrap_or("-")
                )
            };
            Vec::from_iter(list.iter().map(one)).join("; ")
        };
        let found = kernels(source);
        assert_eq!(Vec::from_iter(found.iter().map(|kernel| &*kernel.name)), ["lib::scan", "plain"]);
        assert_eq!(shown(&found[0].template), "class|T|-; int|N|2*4");
        assert_eq!(
            shown(&found[0].parameters),
            "const T * __restrict__|x|-; Pair < int , T >|p|-; float *|y|-; unsigned int|-|-"
        );
        assert!(found[1].parameters.is_empty());
    }
}
