//! Drives Chromium through its DevTools protocol, over a pair of pipes.

use crate::support::{Sandbox, eventually, resource};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

pub struct Browser {
    child: Child,
    replies: BufReader<ChildStdout>,
    calls: u64,
    session: Option<Value>,
    site: String,
    /// Errors in scripts, and requests for anything but the site's own files.
    complaints: Vec<Value>,
    pub sandbox: Sandbox,
}

impl Browser {
    /// A desktop's window, for the `site` folder of `sandbox`.
    pub fn open(sandbox: Sandbox) -> Self {
        let mut command = Command::new("sh");
        command
            .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null"#])
            .arg(resource("CHROMIUM"))
            .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
            .args([
                "--disable-background-networking",
                "--disable-component-update",
                "--remote-debugging-pipe",
            ])
            .args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", sandbox.path("profile").display()));
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (replies, site) = (
            BufReader::new(child.stdout.take().unwrap()),
            format!("file://{}/", sandbox.path("site").display()),
        );
        let mut browser =
            Self { child, replies, calls: 0, session: None, site, complaints: Vec::new(), sandbox };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].clone();
        let attached = browser.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}));
        browser.session = Some(attached["sessionId"].clone());
        for domain in ["Runtime", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.resize(1200);
        browser
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let reply = self.exchange(method, params);
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].clone()
    }

    fn exchange(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut request = json!({"id": self.calls, "method": method, "params": params});
        self.session.iter().for_each(|session| request["sessionId"] = session.clone());
        self.child.stdin.as_ref().unwrap().write_all(format!("{request}\0").as_bytes()).unwrap();
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            let message: Value =
                serde_json::from_slice(bytes.strip_suffix(&[0]).expect("Chromium has ended")).unwrap();
            let url = message["params"]["request"]["url"].as_str();
            if message["id"] == self.calls {
                return message;
            } else if message["method"] == "Runtime.exceptionThrown"
                || url.is_some_and(|url| !url.starts_with(&self.site) && !url.starts_with("data:"))
            {
                self.complaints.push(message);
            }
        }
    }

    pub fn resize(&mut self, width: u32) {
        let metrics = json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    /// The value of a JavaScript expression.
    pub fn ask(&mut self, expression: &str) -> Value {
        let answer = self.call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true}));
        assert!(
            answer["exceptionDetails"].is_null() && self.complaints.is_empty(),
            "{answer} {:?}",
            self.complaints
        );
        answer["result"]["value"].clone()
    }

    /// Waits until `condition` holds. The page may be replaced meanwhile.
    #[track_caller]
    pub fn until(&mut self, condition: &str) {
        let ask = json!({"expression": format!("Boolean({condition})")});
        eventually(condition, || {
            assert!(self.complaints.is_empty(), "{:?}", self.complaints);
            (self.exchange("Runtime.evaluate", ask.clone())["result"]["result"]["value"] == true)
                .then_some(())
        });
    }

    /// Does what leads to another page, and waits until that has loaded.
    pub fn leave(&mut self, action: impl FnOnce(&mut Self)) {
        self.ask("window.left = true; addEventListener('pageshow', () => (window.left = false))");
        action(self);
        self.until("!window.left && document.readyState === 'complete'");
    }

    pub fn visit(&mut self, page: &str) {
        let url = format!("{}{page}", self.site);
        self.leave(|browser| _ = browser.call("Page.navigate", json!({"url": url})));
    }

    pub fn follow(&mut self, link: &str) {
        self.leave(|browser| browser.click(link));
    }

    pub fn reload(&mut self) {
        self.leave(|browser| _ = browser.call("Page.reload", json!({})));
    }

    pub fn back(&mut self) {
        self.leave(|browser| {
            _ = browser.exchange("Runtime.evaluate", json!({"expression": "history.back()"}))
        });
    }

    /// The text of each match of `selector` that can be seen, with its spaces squeezed.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!(
            "[...document.querySelectorAll({})].filter((one) => one.checkVisibility())",
            json!(selector)
        );
        let text = r"(one.innerText ?? one.textContent).replace(/\s+/g, ' ').trim()";
        serde_json::from_value(self.ask(&format!("{all}.map((one) => {text})"))).unwrap()
    }

    #[track_caller]
    pub fn text(&mut self, selector: &str) -> String {
        self.texts(selector).into_iter().next().unwrap_or_else(|| panic!("no `{selector}` can be seen"))
    }

    /// The addresses that the matches of `selector` link to.
    pub fn links(&mut self, selector: &str) -> Value {
        self.ask(&format!("[...document.querySelectorAll({})].map((link) => link.href)", json!(selector)))
    }

    /// Scrolls to the first match, and gives the point at these shares of its width and height.
    pub fn point(&mut self, selector: &str, [across, down]: [f64; 2]) -> Value {
        self.ask(&format!(
            "{{ const one = document.querySelector({}); one.scrollIntoView({{ block: 'center' }});
               const box = one.getClientRects()[0]; ({{ x: box.x + box.width * {across}, y: box.y + box.height * {down} }}) }}",
            json!(selector)
        ))
    }

    /// `action` is `Moved`, `Pressed` or `Released`.
    pub fn mouse(&mut self, action: &str, at: &Value) {
        let button = if action == "Moved" { "none" } else { "left" };
        let event = json!({"type": format!("mouse{action}"), "x": at["x"], "y": at["y"], "button": button, "clickCount": 1});
        self.call("Input.dispatchMouseEvent", event);
    }

    pub fn click(&mut self, selector: &str) {
        let at = self.point(selector, [0.5, 0.5]);
        ["Pressed", "Released"].into_iter().for_each(|action| self.mouse(action, &at));
    }

    pub fn tap(&mut self, at: &Value) {
        self.call("Input.dispatchTouchEvent", json!({"type": "touchStart", "touchPoints": [at]}));
        self.call("Input.dispatchTouchEvent", json!({"type": "touchEnd", "touchPoints": []}));
    }

    pub fn press(&mut self, key: &str) {
        let code = if key == "Tab" { 9 } else { 0 };
        for action in ["rawKeyDown", "keyUp"] {
            self.call(
                "Input.dispatchKeyEvent",
                json!({"type": action, "key": key, "windowsVirtualKeyCode": code}),
            );
        }
    }

    /// Presses Tab until the match of `selector` has the focus.
    pub fn tab_to(&mut self, selector: &str) {
        let has_focus = format!("document.activeElement.matches({})", json!(selector));
        let is_reached = (0..60).any(|_| {
            self.press("Tab");
            self.ask(&has_focus) == true
        });
        assert!(is_reached, "the keyboard does not reach `{selector}`");
    }

    /// Types over what the filter holds.
    pub fn filter(&mut self, text: &str) {
        self.ask("{ const box = document.querySelector('[name=q]'); box.focus(); box.select() }");
        self.call("Input.insertText", json!({"text": text}));
    }

    /// A headless browser has no menu to pick from, so the choice is made as the menu would make it.
    pub fn choose(&mut self, name: &str, value: &str) {
        let select = format!(
            "Object.assign(document.querySelector('select[name={name}]'), {{ value: {} }})",
            json!(value)
        );
        self.ask(&format!("{select}.dispatchEvent(new Event('input', {{ bubbles: true }}))"));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium ends, with all its processes, when the pipe closes.
        drop(self.child.stdin.take());
        let _ = self.child.wait();
    }
}
