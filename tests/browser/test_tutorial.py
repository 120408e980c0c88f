from tutorial import follow


def test_the_page_says_what_the_tutorial_quotes(visit, tmp_path):
    follow(visit("/", settle=False), tmp_path)
