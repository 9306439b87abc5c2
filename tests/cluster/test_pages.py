import pytest

from tests.browser.conftest import new_page, open_browser  # noqa: F401
from tests.browser.three_pages import compare_three_pages

browser = pytest.fixture(open_browser, name="browser")


@pytest.mark.slow
def test_an_open_a_reconnected_and_a_new_page_agree_across_two_processes(table, new_page, second):  # noqa: F811
    compare_three_pages(table, new_page, second.url)
