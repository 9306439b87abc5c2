import json
import random

from playwright.sync_api import expect

from tests.browser.seat import PHONE
from tests.support.model_server import Reply, call


def marked(field):
    return f"<img src=/trap><u>{field}</u>"


def test_markup_in_every_field_is_shown_as_text(table, sit, new_page):
    option = {"id": "a", "label": marked("option"), "input": marked("sends")}
    blocks = [
        {"kind": "meter", "label": marked("meter"), "value": 1, "min": 0, "max": 2},
        {"kind": "stat", "label": marked("stat"), "value": marked("reading")},
        {"kind": "badge", "label": marked("badge")},
        {"kind": "text", "text": marked("text")},
        {"kind": "choices", "prompt": marked("prompt"), "options": [option]},
    ]
    table.room.name = marked("room")
    table.room.save()
    table.install(
        f'on("turn_start", () => {{ for (const panel of ["inline", "sidebar"]) emitUI({json.dumps(blocks)}, {{panel}});'
        f"narrate({json.dumps(marked('narration'))}) }})",
        f'on("turn_start", () => {{ throw Error({json.dumps(marked("warning"))}) }})',
        name=marked("card"),
        tree={marked("group"): {marked("branch"): {marked("leaf"): marked("content")}}},
    )
    table.define("note", "text", label=marked("label"), default=marked("value"))
    table.model.replies(
        [
            call("skill_check", skill_name=marked("skill"), actor=marked("actor"), target=50),
            call("game_clock", action="set", value=marked("clock")),
        ],
        f"`{marked('reply')}`",
    )
    page, requests = new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    kim = sit(marked("name"), "keeper", page=page)

    kim.says(marked("input"))
    kim.types(f".r 1d6 {marked('reason')}")
    kim.types(f".skill enable {marked('notice')}")
    page.locator("#file").set_input_files({"name": "<u>file.json", "mimeType": "text/plain", "buffer": b""})

    drawn = "meter stat reading badge text prompt option sends"
    for place, fields in [
        (kim.story, f"room name input reply narration skill actor reason notice {drawn}"),
        (kim.panel, f"name clock label value group branch leaf content card warning {drawn}"),
    ]:
        for field in fields.split():
            expect(place).to_contain_text(marked(field))
    expect(page.locator("#attachment")).to_contain_text("<u>file.json")
    expect(page.locator("#table :is(img, u)")).to_have_count(0)
    assert not [url for url in requests if "trap" in url]


def test_markdown_loads_nothing_and_links_only_to_the_web(server, table, sit):
    reply = f"![a map](/trap) [run](javascript:void(0)) <JavaScript:void(0)> [near](/admin/) [far]({server.url}/far)"
    table.model.replies(reply)
    ada = sit()

    ada.says("**not bold**")

    expect(ada.replies).to_have_text("a map run JavaScript:void(0) near far")
    expect(ada.story.locator("img, strong")).to_have_count(0)
    expect(ada.story.get_by_role("link")).to_have_text(["far"])
    expect(ada.story.get_by_role("link")).to_have_attribute("rel", "noopener noreferrer")
    # The page's policy makes the browser itself refuse markup from a string.
    assert ada.page.evaluate("try { document.body.innerHTML = '<u></u>' } catch (error) { error.name }") == "TypeError"


PIECES = [
    *("<img src=/trap onerror=trap()>", "<script>trap()</script>", "<svg onload=trap()>", "<iframe src=/trap>"),
    *("<link rel=stylesheet href=/trap>", "<style>*{background:url(/trap)}</style>", "<video poster=/trap>"),
    *("<a href='javascript:trap()'>go</a>", "<meta http-equiv=refresh content=0;url=/trap>", "<details open ontoggle="),
    *("![a](/trap)", "![a][b]", "[b]: /trap", "[a](javascript:trap())", "[a](data:text/html,trap)", "[a](//trap)"),
    *('[a](http://127.0.0.1/ "x" onclick=trap())', "&lt;img src=/trap&gt;", "&#106;avascript:", "<!--", "-->"),
    *("[", "](", ")", "<", ">", '"', "`", "```", "**", "_", "\\", "|"),
    *("\n|-|-|\n", "\n", "\n\n", "# ", "> ", "- ", "word"),
]
DRAW_ALL = """async (texts) => {
    const { drawMarkdown } = await import(new URL("markdown.js", document.querySelector("[src$='main.js']").src));
    const place = document.querySelector("#story").appendChild(document.createElement("div"));
    for (const text of texts) drawMarkdown(place.appendChild(document.createElement("div")), text);
}"""
SURVEY = """(elements) => ({
    tags: elements.map((element) => element.localName),
    attributes: elements.flatMap((element) => element.getAttributeNames()),
    schemes: elements.filter((element) => element.href).map((link) => link.protocol),
})"""


def test_no_markup_makes_the_page_run_script_or_fetch_anything(table, sit, new_page):
    seeded = random.Random(15)
    texts = ["".join(seeded.choices(PIECES, k=seeded.randint(1, 12))) for _ in range(600)]
    # Without its policy, so that the page's own care is what is tested.
    page, requests, calls = new_page(bypass_csp=True), [], []
    page.expose_function("trap", lambda: calls.append("trap"))
    page.on("request", lambda request: requests.append(request.url))
    ada = sit(page=page)

    # The server turns a reply's markup into Markdown, which must be no way around the page's rules.
    for start in range(0, 60, 20):
        table.model.replies(Reply(["Look. " + "\n\n".join(texts[start : start + 20])]))
        ada.says(texts[start].join(("I say ", " aloud.")))
    page.evaluate(DRAW_ALL, texts)

    found = ada.story.locator(".prose *, #outbox + div *").evaluate_all(SURVEY)
    prose = "a blockquote code del div em h3 hr li ol p pre span strong table tbody td th thead tr ul"
    assert {"a", "code", "h3"} <= set(found["tags"]) <= set(prose.split())
    attributes = "class data-align data-depth href rel start tabindex target title"
    assert set(found["attributes"]) <= set(attributes.split())
    assert set(found["schemes"]) <= {"http:", "https:", "mailto:"}
    assert (calls, [url for url in requests if "trap" in url]) == ([], [])


WORDS = [
    "door",
    "2 < 3",
    "5 > 4",
    "salt & rope",
    "it's",
    '"so"',
    "—",
    "…",
    "x<3",
    "50%",
    "(aside)",
    "潮水",
    "“别动！”",
    "🕯",
]
STYLES = {"": "{}", "strong": "**{}**", "em": "*{}*", "code": "`{}`"}


def test_plain_prose_and_markdown_come_through_unchanged(table, sit):
    seeded = random.Random(15)
    paragraphs = [
        [(seeded.choice(list(STYLES)), f"a {' '.join(seeded.choices(WORDS, k=3))} z") for _ in range(4)]
        for _ in range(100)
    ]
    source = "\n\n".join(" ".join(STYLES[tag].format(words) for tag, words in runs) for runs in paragraphs)
    table.model.replies(Reply([source]))
    ada = sit()

    ada.says()

    assert ada.replies.locator("p").all_text_contents() == [" ".join(words for _, words in runs) for runs in paragraphs]
    styled = ada.replies.locator("p *").evaluate_all("all => all.map((one) => [one.localName, one.textContent])")
    assert styled == [[tag, words] for runs in paragraphs for tag, words in runs if tag]


def test_long_unbroken_text_does_not_widen_a_phone(table, sit):
    word = "W" * 60
    table.install(f'on("turn_start", () => emitUI([{{kind: "badge", label: "{word}"}}]))')
    table.define("fear", label=word, minimum=0, maximum=9)
    table.model.replies(call("roll_dice", expression="40d6"), f"{word}\n\n```\n{word}\n```\n\n|{word}|\n|-|\n|a|")
    ada = sit(word, **PHONE)

    ada.says(word)

    for part in ("html", ".masthead", "#scroller", "#composer"):
        expect(ada.page.locator(part)).to_have_js_property("scrollWidth", 360)


def test_absurdly_nested_markdown_is_still_shown(table, sit):
    table.model.replies(Reply([">" * 9000 + " Deep."]))
    ada = sit()

    ada.says()

    expect(ada.replies).to_contain_text("Deep.")
