from tests.servers import PATIENCE_SECONDS

PATIENCE_MS = 1000 * PATIENCE_SECONDS / 3
NARROW = {"width": 340, "height": 700}


def open_offline(page, file):
    """Open `file` on a narrow screen with no network. Gives what it asked for or complained of."""
    page.goto("about:blank")
    noise = []
    page.context.set_offline(True)
    page.set_viewport_size(NARROW)
    page.on("request", lambda request: request.is_navigation_request() or noise.append(request.url))
    page.on("console", lambda message: noise.append(message.text))
    page.goto(file.as_uri())
    return noise


def sticks_out(page):
    """The parts of the report that would need sideways scrolling, with every story opened."""
    return page.evaluate("""() => {
        document.querySelectorAll('details').forEach(story => story.open = true);
        return [...document.querySelectorAll('html, .card, details')]
            .filter(part => part.scrollWidth > part.clientWidth)
            .map(part => part.innerText.slice(0, 40));
    }""")
