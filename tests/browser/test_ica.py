from playwright.sync_api import expect


def test_the_lab_opens_playing(visit):
    page = visit("/ica", plays=True)
    expect(page.page.get_by_role("button", name="Pause")).to_be_visible()
    start, end = page.seek(0).paintings(), page.seek(1).paintings()
    assert [before != after for before, after in zip(start, end, strict=True)] == [False] * 2 + [True] * 4


def test_turning_by_hand_then_letting_fastica_climb(visit):
    page = visit("/ica").press("Contrast")
    cloud = page.paintings()[1]
    assert page.click_plot(0, 0.3, 0.5).value("angle") < -30
    assert page.paintings()[1] != cloud
    assert "the sources are separated" in page.tick("climb").sentence
    assert "Judged by non-Gaussianity" in page.choose("scene", "Gaussian AR").sentence


def test_a_click_removes_a_sound_and_the_rest_can_be_heard(visit):
    page = visit("/ica").preset("Take out the drums")
    assert "melody, drums" in page.click_plot(0, 0.5, 0.15).sentence
    button = page.page.get_by_role("button", name="Rebuilt 1")
    button.click()
    expect(button).to_have_attribute("aria-pressed", "true")
