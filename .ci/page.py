"""Uses the HTML report as a reader would. Arguments: an empty folder, and perhaps a path for the README's picture."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright

SCRATCH = Path(sys.argv[1])
HEADER = "#include <sycl/sycl.hpp>\n"
MARKUP = "</noscript></pre><script>document.title='run'</script><img src=x onerror=alert(1)>&amp;\"'`<!--"


def report(name: str, files: dict[str, str]) -> Path:
    folder = SCRATCH / name
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    command = ["sycl-lint", "--exit-zero", "--format", "html", "--output", "page.html"]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return folder / "page.html"


def visit(browser: Browser, file: Path, complaints: list[str]) -> Page:
    """Any error, dialogue or request for another file is a complaint."""
    page = browser.new_page(viewport={"width": 1100, "height": 900})
    page.on("pageerror", lambda error: complaints.append(error.message))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("dialog", lambda dialog: complaints.append(dialog.message))
    page.on("request", lambda request: None if request.url == file.as_uri() else complaints.append(request.url))
    page.goto(file.as_uri())
    return page


def filters(page: Page) -> None:
    cards = page.locator("#shown .card")
    total = cards.count()
    page.select_option("[name=rule]", "divergent-collective")
    expect(cards).to_have_count(1)
    expect(cards.locator("mark.fault")).to_contain_text("item_ct1.barrier")
    lanes, marked = (cards.locator(f"svg .{layer}").bounding_box() for layer in ("lanes", "marked"))
    assert lanes and marked and marked["width"] * marked["height"] * 8 == lanes["width"] * lanes["height"]
    page.click("[type=reset]")
    expect(cards).to_have_count(total)
    for folder in ("other/", "./"):
        page.select_option("[name=folder]", folder)
        expect(cards).to_have_count(1)
    page.click("button[data-folder='migrated/']")
    expect(cards).to_have_count(total - 2)


def keyboard(page: Page) -> None:
    cards = page.locator("#shown .card")
    page.locator("button[data-cause]").first.press("Enter")
    expect(cards).to_have_count(1)
    expect(cards.locator("summary")).to_be_focused()
    page.keyboard.press("/")
    page.keyboard.type("SMOOTH.dp")
    for key in ("Enter", "j", "j", "k", "Enter"):
        page.keyboard.press(key)
    expect(cards.nth(1).locator("summary")).to_be_focused()
    expect(cards.nth(1).locator("summary")).to_contain_text("smooth.dp.cpp")
    expect(cards.nth(1).locator("pre").first).to_be_hidden()


def origins(page: Page) -> None:
    page.select_option("[name=origin]", "introduced")
    cards = page.locator("#shown .card")
    expect(cards.filter(has_text="differs-from-cuda")).to_have_count(1)
    expect(cards.filter(has_not_text="origin: introduced")).to_have_count(0)


def text_stays_text(page: Page, folder: str) -> None:
    assert page.title() == "sycl-lint report"
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("script")).to_have_count(1)
    page.locator("button[data-folder]").click()
    expect(page.locator("#shown .card summary")).to_contain_text(folder)
    expect(page.locator("#shown .card pre")).to_contain_text(MARKUP + r" \u{202e}")


def opens_at_once(browser: Browser, complaints: list[str]) -> None:
    lines = "".join(f"float f{number}(float x) {{ return sycl::native::exp(x); }}\n" for number in range(200))
    file = report("large", {f"{number}/a.cpp": HEADER + lines for number in range(100)})
    start = time.monotonic()
    page = visit(browser, file, complaints)
    expect(page.locator("#count")).to_have_text("20000 of 20000")
    print(f"20,000 advisories, {file.stat().st_size >> 20} MiB, opened in {time.monotonic() - start:.1f} s")
    # The clock depends on the machine. What makes a page slow is its elements, and each advisory adds only one.
    assert page.evaluate("document.querySelectorAll('*').length") < 25_000
    page.click("#more")
    expect(page.locator("#shown .card")).to_have_count(100)


def main() -> None:
    demo = {f"migrated/{path.name}": path.read_text() for path in Path("corpus/migrated").iterdir()}
    original = {f"cuda/{path.name}": path.read_text() for path in Path("corpus/cuda").iterdir()}
    original["sycl-lint.toml"] = 'cuda-source = "cuda"\n'
    native = HEADER + "float f(float x) { return sycl::native::exp(x); }\n"
    mixed = report("mixed", demo | {"other/a.cpp": native, "top.cpp": native})
    folder = "\"><img src=x onerror=alert(1)>&lt;'"
    hostile = report("hostile", {f"{folder}/a.cpp": f"{native}// {MARKUP} \u202e\n"})
    complaints: list[str] = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        filters(visit(browser, mixed, complaints))
        keyboard(visit(browser, mixed, complaints))
        origins(visit(browser, report("compared", demo | original), complaints))
        text_stays_text(visit(browser, hostile, complaints), folder)
        opens_at_once(browser, complaints)
        without_scripts = browser.new_page(java_script_enabled=False)
        without_scripts.goto(mixed.as_uri())
        assert without_scripts.locator(".card").count() == mixed.read_text().count("<noscript data-")
        for picture in sys.argv[2:]:
            page = visit(browser, report("demo", demo), complaints)
            page.select_option("[name=rule]", "divergent-collective")
            page.screenshot(path=picture, full_page=True)
    assert not complaints, complaints


main()
