"""Uses the web page as a person would."""

import shlex
import subprocess
from pathlib import Path
from urllib.parse import urlencode

from programs import BUILD, PATIENCE, ROOT

PAGE = ROOT / "build-web/index.html"
SETTLED = "#answer[data-state=ready], #answer[data-state=refused]"


def link(view, values):
    return f"#{view}?{urlencode(values, doseq=True)}"


def natively(command_line, *more):
    program, *words = shlex.split(command_line)
    return subprocess.run([BUILD / "bin" / program, *words, *more], capture_output=True, text=True, timeout=PATIENCE)


class Visitor:
    def __init__(self, context):
        context.set_default_timeout(PATIENCE * 1000)
        self.page = context.new_page()
        self.problems = []
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("console", lambda message: message.type == "error" and self.problems.append(message.text))
        self.page.on("dialog", lambda dialog: self.problems.append(dialog.message))
        context.on("request", self.note_request)

    def note_request(self, request):
        if not request.is_navigation_request() and not request.url.startswith(("blob:", "data:")):
            self.problems.append(f"a request for {request.url}")

    def settle(self):
        self.page.wait_for_selector(SETTLED, state="attached")
        return self

    def open(self, fragment="", address=None):
        self.page.goto((address or PAGE.as_uri()) + fragment)
        return self.settle()

    def after(self, action):
        """For what starts an answer only a moment later."""
        self.page.evaluate("document.getElementById('answer').dataset.state = 'busy'")
        action()
        return self.settle()

    def go(self, fragment):
        """Without loading the page again."""
        follow = "to => { history.pushState(null, '', to); dispatchEvent(new PopStateEvent('popstate')) }"
        return self.after(lambda: self.page.evaluate(follow, fragment))

    def click(self, selector):
        return self.after(self.page.locator(selector).first.click)

    def fill(self, field, text):
        return self.after(lambda: self.page.fill(f"#{field}", text))

    def choose(self, field, *paths):
        with self.page.expect_file_chooser() as chooser:
            self.page.click(f"[data-field={field}] .pick")
        return self.after(lambda: chooser.value.set_files([Path(path).resolve() for path in paths]))

    def start_drop(self, *paths):
        """On the page's heading, which is no field."""
        box = self.page.locator("h1").bounding_box()
        files = [str(Path(path).resolve()) for path in paths]
        drag = {"x": box["x"] + 5, "y": box["y"] + 5, "data": {"items": [], "files": files, "dragOperationsMask": 1}}
        session = self.page.context.new_cdp_session(self.page)
        for step in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", drag | {"type": step})

    def drop(self, *paths):
        return self.after(lambda: self.start_drop(*paths))

    def saved_json(self):
        with self.page.expect_download() as download:
            self.page.click("#save-json")
        return Path(download.value.path()).read_text(encoding="utf-8")

    def shared_link(self):
        self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.page.click("#copy-link")
        self.page.wait_for_selector("#action-result:has-text('Copied')")
        return self.page.evaluate("navigator.clipboard.readText()")

    def text(self, selector="#results"):
        return self.page.locator(selector).first.text_content()

    @property
    def command(self):
        return self.text("#command-line")

    @property
    def errors(self):
        rows = self.page.locator(".field:has(.error:not(:empty))").all()
        return {row.get_attribute("data-field"): row.locator(".error").inner_text() for row in rows}
