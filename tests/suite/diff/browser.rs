//! Headless Chromium, driven through its DevTools protocol on a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value as Json, json};

use crate::harness::Sandbox;

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Json>,
    /// Everything that it has said unasked.
    pub events: Vec<Json>,
}

impl Browser {
    /// With `page`, a file of the sandbox, loaded.
    pub fn open(sandbox: &Sandbox, page: &str) -> Self {
        // Chromium reads from descriptor 3 and writes to 4. Its own sandbox cannot start as root.
        let script = "exec chromium --headless --no-sandbox --disable-gpu --remote-debugging-pipe \
            --disable-background-networking --disable-component-update --user-data-dir=profile \
            --host-resolver-rules='MAP * ~NOTFOUND' --window-size=1300,900 \
            3<&0 4>&1 </dev/null >/dev/null 2>&1";
        let mut command = sandbox.program("sh", "-c");
        command.arg(script).env("HOME", sandbox.path("")).stdin(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, replies, session: None, events: Vec::new() };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let tab = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", tab)["sessionId"].clone());
        for domain in ["Page", "Network", "Runtime", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.events.clear();
        let url = format!("file://{}", sandbox.path(page).display());
        browser.call("Page.navigate", json!({"url": url}));
        while browser.value("location.protocol + document.readyState") != "file:complete" {}
        browser
    }

    pub fn call(&mut self, method: &str, params: Json) -> Json {
        let mut request = json!({"id": 1, "method": method, "params": params});
        self.session.iter().for_each(|session| request["sessionId"] = session.clone());
        self.process.stdin.as_ref().unwrap().write_all(format!("{request}\0").as_bytes()).unwrap();
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "Chromium has ended");
            let message: Json = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == 1 {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].clone();
            }
            self.events.push(message);
        }
    }

    #[track_caller]
    pub fn value(&mut self, script: &str) -> Json {
        let result =
            self.call("Runtime.evaluate", json!({"expression": script, "returnByValue": true}));
        assert!(result["exceptionDetails"].is_null(), "{script}: {result}");
        result["result"]["value"].clone()
    }

    /// The text of each element that fits.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let script =
            format!("[...document.querySelectorAll({})].map(e => e.textContent)", json!(selector));
        serde_json::from_value(self.value(&script)).unwrap()
    }

    /// With the mouse, so that a hidden or covered element does not respond.
    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        let point = self.value(&format!(
            "{{ const e = document.querySelector({}); e.scrollIntoView({{block: 'center'}});
               const r = e.getBoundingClientRect(); [r.x + r.width / 2, r.y + r.height / 2] }}",
            json!(selector)
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": point[0], "y": point[1], "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }
}

impl Drop for Browser {
    /// `wait` closes its input, on which it ends.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
