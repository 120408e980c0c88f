from playwright.sync_api import expect


def test_a_race_fills_in_its_table_over_many_trials(visit):
    page = visit("/minor").press("Race").press("Oja").type("trials", 30)
    rows = page.page.locator(".card.table tr")
    expect(rows).to_have_count(7)
    expect(rows.filter(has_text="Inverse iteration")).to_contain_text("of 30")
    assert "Oja" in page.page.locator(".notices").inner_text()


def test_long_work_is_dropped_when_the_settings_change(visit):
    page = visit("/minor").press("Race").type("steps", 100_000)
    field = page.control("trials").locator("[type=text]")
    field.fill("500")
    field.press("Enter")
    expect(page.page.get_by_role("progressbar")).to_be_attached()
    page.type("trials", 1)
    expect(page.page.locator(".card.table")).not_to_contain_text("of 2")


def test_clicks_set_the_sliders(visit):
    page = visit("/minor").press("Map").click_plot(0, 0.4, 0.2)
    assert page.value("eta") < 0.02
    assert page.value("d1") > 5
    page.press("Reset").press("Geometry").click_plot(1, 0.45, 0.6)
    assert page.value("start_x") < 0
    assert page.value("start_y") < 0


def test_pointing_at_a_symbol_lights_its_slider(visit):
    lab = visit("/minor").press("Mathematics")
    lit = lab.page.locator(".control.lit")
    lab.page.locator('.mathematics li[data-parameter="weights"]').first.hover()
    assert lit.evaluate_all("all => all.map(each => each.dataset.name)") == ["d1", "d2", "d3"]
    lab.page.locator('.equation [fill="#c76f00"]').first.hover(force=True)
    assert lit.get_attribute("data-name") == "eta"
    lab.choose("method", "Oja")
    lab.page.locator(".mathematics h2", has_text="Oja").wait_for()
