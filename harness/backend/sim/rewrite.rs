//! Turns what macros cannot express into host C++, after preprocessing. Every line keeps its number.

use super::builtins;
use super::tokens::{self, Token, closing};
use crate::model::chip::Processor;
use crate::model::status::Fault;
use std::collections::HashSet;
use std::ops::Range;

/// With an index into `Rewritten::refusals`, the name of a function that is never defined.
pub const REFUSAL: &str = "wavecheck_refusal_";

const INLINE: [&str; 3] = ["inline", "__inline", "__inline__"];

/// What the rewriting depends on.
pub struct Dialect<'a> {
    pub processor: &'a Processor,
    pub is_clang: bool,
    /// The folder of the simulator's own headers, which define the builtins.
    pub headers: &'a str,
    /// Shared variables are this far apart, so that running off one lands in no other.
    pub shared_slot: usize,
}

/// The advice for code that the simulator cannot take.
pub const USE_EMULATOR: &str = "run it with `--device emu`, which can";

/// A translation unit for the host compiler.
pub struct Rewritten {
    pub text: String,
    /// For each piece of code that the simulator cannot run, the reason. As on a GPU, it is an error only if that
    /// code is compiled in.
    pub refusals: Vec<String>,
    /// The source declares vectors of the compiler's own, which may be wider than 16 bytes.
    pub has_vectors: bool,
    /// The source uses clang's `__bf16`.
    pub has_bf16: bool,
}

pub fn rewrite(source: &str, dialect: &Dialect) -> Result<Rewritten, Fault> {
    let tokens = tokens::split(source);
    let is_own = |token: &Token| token.file().starts_with(dialect.headers);
    let is_builtin = |text: &&str| text.starts_with(builtins::PREFIX);
    let implemented =
        tokens.iter().filter(|token| is_own(token)).map(|token| token.text).filter(is_builtin).collect();
    let mut editor =
        Editor { tokens: &tokens, dialect, implemented, edits: Vec::new(), refusals: Vec::new() };
    let mut has_vectors = false;
    for (index, token) in tokens.iter().enumerate().filter(|(_, token)| !is_own(token)) {
        // A construct that is not well formed stays as it is, for the compiler to explain.
        let _ = match token.text {
            "__shared__" => editor.shared(index),
            "__launch_bounds__" => editor.launch_bounds(index),
            "__attribute__" => editor.attributes(index),
            word if INLINE.contains(&word) => editor.inline(index),
            "asm" | "__asm" | "__asm__" => editor.assembly(index),
            "ext_vector_type" | "__ext_vector_type__" | "__bf16" | "__fp16"
                if !dialect.is_clang && !token.system =>
            {
                return Err(Fault::error(format!(
                    "{}:{}: `{}` needs clang, and the simulator is using g++; install clang++, or name it in CXX",
                    token.file(),
                    token.line,
                    token.text
                )));
            }
            "ext_vector_type" | "__ext_vector_type__" | "vector_size" | "__vector_size__" => {
                has_vectors = true;
                None
            }
            name if name.starts_with(builtins::PREFIX) => editor.builtin(index),
            // Unrolling gains nothing here, and costs compile time.
            pragma if pragma.starts_with("#pragma unroll") => editor.replace(index..=index, ""),
            _ => None,
        };
    }
    let Editor { mut edits, refusals, .. } = editor;
    let declare = |index| {
        format!("extern \"C\" __attribute__((weak, visibility(\"default\"))) void {REFUSAL}{index}();\n")
    };
    let mut text: String = (0..refusals.len()).map(declare).collect();
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    let mut copied = 0;
    for (span, replacement) in edits {
        if span.start >= copied {
            text += &source[copied..span.start];
            text += &replacement;
            copied = span.end;
        }
    }
    text += &source[copied..];
    let has_bf16 = dialect.is_clang && tokens.iter().any(|token| token.text == "__bf16");
    Ok(Rewritten { text, refusals, has_vectors, has_bf16 })
}

struct Editor<'a> {
    tokens: &'a [Token<'a>],
    dialect: &'a Dialect<'a>,
    /// The builtins that the simulator's headers define.
    implemented: HashSet<&'a str>,
    edits: Vec<(Range<usize>, String)>,
    refusals: Vec<String>,
}

impl Editor<'_> {
    fn text(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    /// Blanks each token by itself, so that the newlines and line markers between them stay.
    fn replace(&mut self, indexes: std::ops::RangeInclusive<usize>, text: &str) -> Option<()> {
        for (offset, token) in self.tokens.get(indexes)?.iter().enumerate() {
            self.edits.push((token.span(), if offset == 0 { text.to_owned() } else { String::new() }));
        }
        Some(())
    }

    fn insert(&mut self, offset: usize, text: String) {
        self.edits.push((offset..offset, text));
    }

    /// The indexes from `start` on, less those inside brackets.
    fn outer(&self, start: usize) -> impl Iterator<Item = usize> {
        let next = |&index: &usize| Some(closing(self.tokens, index).unwrap_or(index) + 1);
        std::iter::successors(Some(start), next).take_while(|&index| index < self.tokens.len())
    }

    /// Returns a call that, if it is compiled in, makes `reason` the build's error.
    fn refuse(&mut self, index: usize, reason: &str) -> String {
        let (file, line) = (self.tokens[index].file(), self.tokens[index].line);
        self.refusals.push(format!("{reason} ({file}:{line})"));
        format!("::{REFUSAL}{}()", self.refusals.len() - 1)
    }

    /// A static shared variable becomes thread-local, and a dynamic one a reference to the runtime's storage.
    fn shared(&mut self, index: usize) -> Option<()> {
        let start = (0..index).rfind(|&i| [";", "{", "}", ":"].contains(&self.text(i))).map_or(0, |i| i + 1);
        let declaration: Vec<usize> = self.outer(start).take_while(|&i| self.text(i) != ";").collect();
        let find = |word| declaration.iter().copied().find(|&i| self.text(i) == word);
        let Some(keyword) = find("extern") else {
            let storage = if find("static").is_some() { "" } else { "static " };
            let slot = self.dialect.shared_slot;
            return self.replace(
                index..=index,
                &format!("{storage}thread_local __attribute__((used, aligned({slot})))"),
            );
        };
        let mut names: Vec<usize> = declaration
            .iter()
            .copied()
            .filter(|&i| self.tokens[i].is_word() && self.text(i + 1) == "[")
            .collect();
        if names.is_empty() {
            names.extend(declaration.last());
        }
        for name in names {
            let end = self.outer(name).find(|&i| [",", ";"].contains(&self.text(i)))?;
            let word = self.tokens[name].text;
            self.replace(name..=name, &format!("(&{word})"));
            let value = format!(" = reinterpret_cast<decltype({word})>(::wavecheck_dynamic_shared)");
            self.insert(self.tokens[end].start, value);
        }
        self.replace(keyword..=keyword, "static");
        self.replace(index..=index, "")
    }

    fn launch_bounds(&mut self, index: usize) -> Option<()> {
        let close = closing(self.tokens, index + 1)?;
        self.check_in_body("check_launch_bounds", index + 1, close + 1);
        self.replace(index..=close, "")
    }

    /// Handles the GPU attributes `shared` and `amdgpu_flat_work_group_size`, and removes every other `amdgpu_`
    /// attribute.
    fn attributes(&mut self, index: usize) -> Option<()> {
        let close = closing(self.tokens, index + 1)?;
        let names: Vec<usize> = self.outer(index + 3).take_while(|&i| i < close).collect();
        for name in names {
            let word = self.tokens[name].text.trim_matches('_');
            if word == "shared" && close == index + 5 {
                self.replace(index + 1..=close, "");
                self.shared(index);
            } else if word.starts_with("amdgpu_") {
                if word == "amdgpu_flat_work_group_size" {
                    self.check_in_body("check_work_group_size", name + 1, close + 1);
                }
                self.replace(name..=closing(self.tokens, name + 1).unwrap_or(name), "");
            }
        }
        Some(())
    }

    /// Starts a function's body, where template parameters have values, with a call of `check` on the
    /// arguments that open at `open`. The function's declaration goes on at `rest`.
    fn check_in_body(&mut self, check: &str, open: usize, rest: usize) -> Option<()> {
        let body = self.body(rest)?;
        let mut call = format!("::wavecheck::sim::{check}");
        for pair in self.tokens[open - 1..=closing(self.tokens, open)?].windows(2) {
            call += if pair[0].span().end == pair[1].start { "" } else { " " };
            call += pair[1].text;
        }
        self.insert(self.tokens[body].span().end, call + ";");
        Some(())
    }

    /// The brace that opens the function whose declaration goes on at `rest`. A prototype's bounds
    /// hold for its definition, unless that has its own.
    fn body(&self, rest: usize) -> Option<usize> {
        let end = self.outer(rest).find(|&i| ["{", ";"].contains(&self.text(i)))?;
        if self.text(end) == "{" {
            return Some(end);
        }
        let is_name = |&i: &usize| self.text(i + 1) == "(" && !self.text(i).starts_with("__");
        let name = self.text(self.outer(rest).take_while(|&i| i < end).find(is_name)?);
        let body = |i| closing(self.tokens, i + 1).map(|close| close + 1).filter(|&i| self.text(i) == "{");
        let definition = (end..self.tokens.len()).find(|&i| self.text(i) == name && body(i).is_some())?;
        let mut before =
            (end..definition).rev().map(|i| self.text(i)).take_while(|text| ![";", "}"].contains(text));
        let is_bounded =
            before.any(|text| text == "__launch_bounds__" || text.contains("amdgpu_flat_work_group_size"));
        body(definition).filter(|_| !is_bounded)
    }

    /// `inline __forceinline__` says it twice, which only clang allows.
    fn inline(&mut self, index: usize) -> Option<()> {
        let mut specifiers = self.tokens[..index].iter().rev().take_while(|token| token.is_word());
        specifiers.find(|token| INLINE.contains(&token.text))?;
        self.replace(index..=index, "")
    }

    fn assembly(&mut self, index: usize) -> Option<()> {
        let open = (index + 1..self.tokens.len()).find(|&i| !self.tokens[i].is_word())?;
        let close = closing(self.tokens, open)?;
        let inside = &self.tokens[open + 1..close];
        let starts_statement = [";", "{", "}", ":", "else"].contains(&self.text(index.checked_sub(1)?));
        if !starts_statement && open == index + 1 && inside.iter().all(|token| token.text != ":") {
            // It names a declaration's symbol.
            return None;
        }
        // An `asm` with no instruction and no output is only a barrier to the optimiser, so it can be dropped.
        let is_empty = inside.iter().take_while(|token| token.text != ":").all(|token| token.text == "\"\"")
            && !inside.iter().any(|token| token.text.starts_with("\"="));
        let reason = &format!(
            "the simulator cannot run inline assembly; {USE_EMULATOR}, or give it other code under `#ifdef WAVECHECK_SIMULATED`"
        );
        let statement = if is_empty { "void(0)".to_owned() } else { self.refuse(index, reason) };
        self.replace(index..=close, &statement)
    }

    fn builtin(&mut self, index: usize) -> Option<()> {
        let name = self.tokens[index].text;
        let close = closing(self.tokens, index + 1)?;
        let processor = self.dialect.processor;
        let is_implemented = self.implemented.contains(name);
        let reason = match builtins::target_has(processor, name) {
            Some(false) => format!("{} does not have `{name}`", processor.name),
            _ if is_implemented => return None,
            _ => format!("the simulator does not implement `{name}`; {USE_EMULATOR}"),
        };
        let refusal = self.refuse(index, &reason);
        let callee = if is_implemented { name } else { "::wavecheck::sim::missing" };
        self.insert(self.tokens[close].span().end, ")".to_owned());
        self.replace(index..=index, &format!("({refusal}, {callee}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::chip::Table;

    fn rewritten(source: &str) -> Result<Rewritten, Fault> {
        let processor = &Table::builtin().target("gfx1030").unwrap().processor;
        rewrite(source, &Dialect { processor, is_clang: false, headers: "/own", shared_slot: 64 })
    }

    #[test]
    fn rewrites_each_construct_in_place() {
        for (source, expected) in [
            ("{ __shared__ int a[2];", "{ static thread_local __attribute__((used, aligned(64))) int a[2];"),
            ("static __shared__ int a;", "static thread_local __attribute__((used, aligned(64))) int a;"),
            (
                "extern __shared__ P<A, B> s[][4];",
                "static  P<A, B> (&s)[][4] = reinterpret_cast<decltype(s)>(::wavecheck_dynamic_shared);",
            ),
            (
                "void __launch_bounds__(N <<\n1, 2) k(S s = {}) { }",
                "void  \n  k(S s = {}) {::wavecheck::sim::check_launch_bounds(N << 1, 2); }",
            ),
            (
                "void __launch_bounds__(8) k(int); void f() { k(1); } void k(int) {}",
                "void  k(int); void f() { k(1); } void k(int) {::wavecheck::sim::check_launch_bounds(8);}",
            ),
            (
                "void __launch_bounds__(M) k(); void __launch_bounds__(N) k() {}",
                "void  k(); void  k() {::wavecheck::sim::check_launch_bounds(N);}",
            ),
            (
                "__attribute__((amdgpu_flat_work_group_size(1,8),used,amdgpu_num_vgpr(9))) void k() {}",
                "__attribute__((,used,)) void k() {::wavecheck::sim::check_work_group_size(1,8);}",
            ),
            (
                "__attribute__((shared)) int a;",
                "static thread_local __attribute__((used, aligned(64))) int a;",
            ),
            ("inline static inline int f(); inline int g();", "inline static  int f(); inline int g();"),
            ("; asm volatile(\"\" : \"+v\"(x));", "; void(0)   ;"),
            (
                "int f() __asm__(\"g\"); char* s = \"asm(x)\";",
                "int f() __asm__(\"g\"); char* s = \"asm(x)\";",
            ),
        ] {
            assert_eq!(rewritten(source).unwrap().text, expected);
        }
    }

    #[test]
    fn says_why_and_where_code_cannot_run() {
        let source = "# 1 \"/own/dot.h\"\nint __builtin_amdgcn_sdot4();\n\
                      # 4 \"k.hip\"\n{ asm(\"s_nop 0\");\n__builtin_amdgcn_mfma_f32_16x16x4f32(a, b, c, 0, 0, 0);\n\
                      __builtin_amdgcn_s_getpc(); __builtin_amdgcn_sdot4(a, b, c, false); }";
        let refusals = rewritten(source).unwrap().refusals;
        assert!(refusals[0].contains("inline assembly") && refusals[0].ends_with("(k.hip:4)"));
        assert_eq!(
            refusals[1..],
            [
                "gfx1030 does not have `__builtin_amdgcn_mfma_f32_16x16x4f32` (k.hip:5)",
                "the simulator does not implement `__builtin_amdgcn_s_getpc`; run it with `--device emu`, \
                 which can (k.hip:6)"
            ]
        );
    }
}
