"""The web page, played in a real browser."""

import json
import re
import shutil
from fractions import Fraction
from itertools import accumulate, combinations

import numpy as np
import pytest

import minimaxcal as mc
from minimaxcal.games.measures import MEASURES
from minimaxcal.play.match import Match
from minimaxcal.play.opponents import OPPONENTS
from minimaxcal.play.page import write_page

GAME = mc.CalibrationGame(mc.Grid.midpoints(3), 10)
PHONE = {"viewport": {"width": 320, "height": 640}, "is_mobile": True, "has_touch": True}
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "game.html"
    assert write_page(GAME, path, "forecaster", "optimal", seed=1, overwrite=False) == {}
    return path


@pytest.fixture
def visit(browser):
    """Opens a page, which must then raise no error and ask for no other file."""
    faults, pages = [], []

    def open_page(path, address="", **options):
        pages.append(page := browser.new_page(offline=True, **options))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.goto(path.as_uri() + address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def read(page):
    """The text of what is shown."""
    parts = ["#value", "#report", ".share", "#biases .reading", "#split .figure", "#days .rain, #days .dry"]
    script = "all => all.map(p => [...document.querySelectorAll(p)].map(e => e.ariaLabel ?? e.textContent))"
    shown = dict(zip(parts, page.evaluate(script, parts), strict=True))
    days = [re.search(r"forecast (\S+): (\w+)", day) for day in shown.pop("#days .rain, #days .dry")]
    return shown | {"history": [(Fraction(day[1]), int(day[2] == "Rain")) for day in days]}


def settings(page):
    return [page.input_value(control) for control in ("#side", "#opponent", "#seed")]


def numbers(texts):
    return [Fraction(text.replace("\N{MINUS SIGN}", "-")) for text in texts]


class Rigged(np.random.Generator):
    """Gives the terminal's match the draws that the page made."""

    def __init__(self):
        super().__init__(np.random.PCG64())
        self.draws = []

    def spawn(self, count):
        return [self]

    def random(self):
        return self.draws.pop(0)

    def pick(self, mix, action):
        assert mix[action] > 0
        self.draws.append(float([*accumulate(mix, initial=0)][action] + mix[action] / 2))


def play_beside_python(page, game, side, opponent):
    forecasts, rigged, history = side == "forecaster", Rigged(), []
    match, rng = Match(game, side, opponent, rng=rigged), np.random.default_rng(0)
    rival = (mc.adversary if forecasts else mc.forecaster)(opponent, game)
    shown = read(page)
    for _ in range(game.horizon):
        hint = match.position.forecaster_mix() if forecasts else match.position.adversary_mix()
        shares = [int(re.search(r"\d+", share)[0]) for share in shown[".share"]]
        assert shares == pytest.approx([100 * float(p) for p in hint], abs=1)
        action = rng.choice([*range(len(hint)), None])
        page.keyboard.press("d" if action is None else str(action + forecasts))
        shown = read(page)
        point, outcome = shown["history"][-1]
        own, reply = (game.grid.index(point), outcome)[:: 1 if forecasts else -1]
        rigged.pick(hint if action is None else np.eye(len(hint))[action], own)
        rigged.pick(rival.vector(history), reply)
        history.append(match.play(action)[:2])
        assert shown["history"] == history
        assert numbers(shown["#value"]) == pytest.approx([match.position.value], abs=5.1e-5)
        used = [bias for d, bias in zip(game.grid, game.biases(history), strict=True) if d in dict(history)]
        assert numbers(shown["#biases .reading"]) == pytest.approx(used, abs=5.1e-3)
    *parts, error = numbers(shown["#split .figure"])
    assert sum(parts) == error == pytest.approx(game.error(history), abs=5.1e-5)
    assert parts == pytest.approx([match.opening_value, *match.split], abs=1.01e-4)
    discs = page.locator("#reliability .count").all_text_contents()
    assert list(map(int, discs)) == [[d for d, _ in history].count(d) for d in sorted(dict(history))]


def test_whole_games_on_both_sides_give_the_figures_of_python(visit, lesson):
    assert lesson.stat().st_size < 2e6
    page = visit(lesson)
    page.keyboard.press("h")
    for side, opponents in OPPONENTS.items():
        page.select_option("#side", side)
        assert page.locator("#opponent option").all_text_contents() == list(opponents)
        for opponent in ("optimal", "contrarian" if side == "forecaster" else "forecast-hedging"):
            page.select_option("#opponent", opponent)
            play_beside_python(page, GAME, side, opponent)


def test_the_command_chooses_the_game_and_the_opponent(visit, cli, tmp_path):
    path, grid = tmp_path / "game.html", "0,2/5,1/2,1"
    run = cli("play", "--grid", grid, "-T", 4, "--measure", "k2", "--opponent", "potential", "--html", path)
    assert run.out.startswith(f"Wrote {path}")
    page = visit(path)
    assert (page.input_value("#side"), page.input_value("#opponent")) == ("adversary", "potential")
    page.click("#hint")
    play_beside_python(page, mc.CalibrationGame(grid.split(","), 4, measure="k2"), "adversary", "potential")


def test_undo_and_a_seed_meet_the_same_draws(visit, lesson):
    page = visit(lesson)

    def play(keys):
        page.keyboard.type(keys)
        return read(page)

    halfway, whole = play("22d22"), play("2d222")
    assert len(play("22")["history"]) == 10
    assert play("uuuuu")["#report"] == halfway["#report"]
    assert play("13uu2d222") == play("n22d222d222") == whole
    page.fill("#seed", "")
    page.keyboard.press("Enter")
    unseeded = play("2" * 10)
    page.click("#replay")
    assert play("2" * 10) == unseeded
    drawn = page.input_value("#seed")
    play("n")
    assert page.input_value("#seed") not in ("", "1", drawn)
    page.fill("#seed", "2")
    page.keyboard.press("Enter")
    assert play("22d222d222")["history"] != whole["history"]


def test_the_draws_are_fair_and_apart(visit, lesson):
    rainy = visit(lesson).evaluate(
        """() => Array.from({ length: 40 }, (_, seed) => {
            history.replaceState(null, "", `#opponent=coin&seed=${seed}&moves=1-1-1-1-1-1-1-1-1-1`);
            window.dispatchEvent(new Event("hashchange"));
            return document.querySelectorAll("#days .rain").length;
        })"""
    )
    assert (np.mean(rainy), np.var(rainy)) == (pytest.approx(5, abs=0.75), pytest.approx(2.5, abs=1.5))


def test_a_phone_needs_no_keyboard_and_no_sideways_scrolling(visit, lesson):
    page = visit(lesson, "#side=adversary&moves=d-1-0-1-1-0-1-1", **PHONE)
    page.tap("#hint")
    page.tap("#draw")
    assert is_in_view(page, "#report")
    page.tap(".move.rain")
    assert is_in_view(page, "#prompt") and page.locator("#split").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_many_decimal_forecasts_stay_readable_on_a_phone(visit, cli, tmp_path):
    path, grid = tmp_path / "game.html", "0,0.01,0.02,0.25,0.3333,1/2,0.67,0.99"
    cli("play", "--grid", grid, "-T", 2, "--html", path)
    page = visit(path, **PHONE)
    assert page.locator(".move .name").all_text_contents() == grid.split(",")
    fits = "name => name.getClientRects()[0].height < 40 && name.offsetWidth < name.parentNode.clientWidth"
    assert all(name.evaluate(fits) for name in page.locator(".move .name").all())
    page.keyboard.type("25")
    assert len(read(page)["#biases .reading"]) == 2
    for chart in ("#biases", "#reliability"):
        boxes = [text.bounding_box() for text in page.locator(f"{chart} .tick").all()]
        assert not any(overlap(*pair) for pair in combinations(boxes, 2))


def is_in_view(page, selector):
    box = page.locator(selector).bounding_box()
    return 0 <= box["y"] <= page.viewport_size["height"] - box["height"]


def overlap(a, b):
    sides = ("x", "width"), ("y", "height")
    return all(a[at] < b[at] + b[size] and b[at] < a[at] + a[size] for at, size in sides)


def test_a_game_survives_back_a_reload_and_a_link(visit, lesson):
    page = visit(lesson)
    page.select_option("#side", "adversary")
    page.select_option("#opponent", "foster")
    page.fill("#seed", "a&b é")
    page.reload()
    page.keyboard.type("h1d0")
    shown = read(page)
    assert len(shown["history"]) == 3

    def check():
        assert (settings(page), read(page)) == (["adversary", "foster", "a&b é"], shown)
        assert page.text_content("#about") == OPPONENTS["adversary"]["foster"]

    page.goto("about:blank")
    page.go_back()
    check()
    page.reload()
    check()
    page = visit(lesson, "#" + page.url.partition("#")[2])
    page.keyboard.press("h")
    check()


def test_a_link_that_does_not_fit_is_named_and_not_played(visit, lesson):
    page = visit(lesson)
    for address, cause in {
        "game=0&moves=1": "other forecasts",
        "side=constructor": "no side",
        "opponent=<b>foster</b>": "no opponent “<b>foster</b>”",
        "moves=1-4": "no move “4”",
        "moves=" + "-".join("1" * 11): "more moves",
    }.items():
        page.goto(f"{lesson.as_uri()}#{address}")
        page.locator("#notice", has_text=cause).wait_for()
        assert (settings(page), read(page)["history"]) == (["forecaster", "optimal", "1"], [])


def test_every_restart_can_be_undone(visit, lesson):
    page = visit(lesson, "#opponent=coin&moves=2-d-1")
    before = settings(page), read(page)
    page.type("#seed", "23")
    assert read(page) == before[1]
    for restart in (
        lambda: page.keyboard.press("Enter"),
        lambda: page.keyboard.type("nn"),
        lambda: page.select_option("#opponent", "optimal"),
        lambda: (page.select_option("#side", "adversary"), page.reload()),
    ):
        restart()
        assert read(page)["history"] == []
        page.keyboard.press("u")
        assert (settings(page), read(page)) == before


def test_no_day_is_played_by_accident_and_the_focus_stays(visit, lesson):
    page = visit(lesson)
    page.type("#opponent", "d2")
    assert read(page)["history"] == []
    page.locator(".move").first.dblclick()
    assert len(read(page)["history"]) == 1
    for keys, button, key in ("h", "#draw", "h"), ("2" * 9, "#replay", "u"):
        page.keyboard.type(keys)
        page.focus(button)
        page.keyboard.press(key)
        assert page.evaluate("document.activeElement.id") == "prompt"
    assert page.locator("#days .number").all_text_contents() == [str(day) for day in range(1, 11)]


def test_the_words_fit_the_game(visit, lesson, cli, tmp_path):
    page = visit(lesson, "#opponent=contrarian&moves=2")
    page.keyboard.press("h")
    assert "at random" in page.text_content("#advice")
    assert read(page)[".share"][2] != "0%"
    page.keyboard.press("3")  # after a forecast of 1/2, it stays dry
    assert re.search(r"gave away .* The hint lists it", read(page)["#report"][0])

    cli("play", "-N", 1, "-T", 1, "--measure", "k2", "--html", tmp_path / "game.html")
    page = visit(tmp_path / "game.html")
    page.keyboard.press("h")
    assert MEASURES["k2"].definition in page.text_content(".rules")
    assert "random" not in page.text_content("#advice")
    page.keyboard.press("1")
    assert "sign" not in page.text_content("#verdict")
    assert not re.search("Expected final|from here", page.inner_text(".charts"))


def test_each_measure_has_its_own_definition():
    assert len({measure.definition for measure in MEASURES.values()} - {""}) == len(MEASURES)


def test_the_days_have_enough_contrast(visit, lesson):
    def luminance(colour):
        shares = np.array(re.findall(r"\d+", colour), dtype=float) / 255
        light = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
        return light @ [0.2126, 0.7152, 0.0722]

    days = visit(lesson, "#side=adversary&moves=0-1").locator("#days li")
    for style in days.evaluate_all(
        "all => all.map(e => getComputedStyle(e)).map(s => [s.color, s.backgroundColor])"
    ):
        text, background = map(luminance, style)
        assert (background + 0.05) / (text + 0.05) >= 4.5  # WCAG's level AA


@pytest.mark.parametrize(
    ("game", "cause"),
    [
        (["-T", 10**30], "N = 3, T = 18 would fit"),
        (["-N", 1, "-T", 101], "N = 1, T = 100 would fit"),
        (["-N", 12, "-T", 100, "--max-memory", "300MB"], "N = 12, T = 5 would fit"),
        (["-N", 500], "at most 12 forecasts"),
    ],
)
def test_a_game_that_is_too_large_is_refused_with_one_that_fits(cli, tmp_path, game, cause):
    refusal = cli("play", *game, "--html", tmp_path / "game.html")
    assert (refusal.status, list(tmp_path.iterdir())) == (2, [])
    assert cause in refusal.err


def test_an_opponent_that_does_not_fit_is_left_out(cli, tmp_path):
    path = tmp_path / "game.html"
    run = cli("play", "-N", 2, "-T", 15, "--html", path)
    held = json.loads(re.search(r'type="application/json">(.*?)</script>', path.read_text("utf-8"))[1])
    left_out = set(OPPONENTS["adversary"]) - {opponent["name"] for opponent in held["opponents"]["adversary"]}
    assert left_out == set(re.findall(r"The opponent (\S+) is left out", run.out)) == {"approachability"}
    assert "With --opponent approachability," in run.out


def test_a_page_replaces_only_a_page(cli, tmp_path):
    path = tmp_path / "index.html"
    command = "play", "-N", 1, "-T", 1, "--html", path
    path.write_text("<p>My course</p>")
    assert (cli(*command).status, path.read_text()) == (2, "<p>My course</p>")
    assert cli(*command, "--overwrite").status == cli(*command).status == 0
