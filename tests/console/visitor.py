"""A person at the console, who finds things by their names."""

from playwright.sync_api import expect

PATIENCE_MS = 120_000  # the first job may have to compile kernels


class Visitor:
    def __init__(self, page, url):
        self.page, self.url, self.errors = page, url, []
        page.set_default_timeout(PATIENCE_MS)
        self.listeners = {
            "console": lambda line: line.type == "error" and self.errors.append(line.text),
            "pageerror": lambda error: self.errors.append(str(error)),
            "request": lambda to: to.url.startswith(url) or self.errors.append(to.url),
        }

    def __enter__(self):
        for event, listener in self.listeners.items():
            self.page.on(event, listener)
        return self

    def __exit__(self, *_):
        for event, listener in self.listeners.items():
            self.page.remove_listener(event, listener)

    def sign_in(self, key):
        self.page.goto(self.url)
        self.field("API key").fill(key)
        self.press("Sign in")
        self.sees("Sign out")
        return self

    def open(self, address):
        self.page.goto(f"{self.url}/#/{address}")
        self.settle()

    def settle(self):
        self.page.evaluate("new Promise(requestAnimationFrame)")
        self.page.wait_for_function("() => !document.querySelector('[aria-busy]')")

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).click()

    def agree(self, name):
        self.page.get_by_role("dialog").get_by_role("button", name=name).click()

    def confirm(self, name):
        self.press(name)
        self.agree(name)

    def card(self, title):
        return self.page.locator("section", has=self.page.get_by_role("heading", name=title))

    def sees(self, text):
        expect(self.page.locator("body")).to_contain_text(text)

    def was_refused(self, status):
        """Browsers log every refused request as an error."""
        assert f"status of {status}" in self.errors.pop()
