from tests.site.helpers.driving import command
from tests.site.helpers.exporting import take_as_sound
from tests.site.helpers.pages import words


def test_as_of_a_release_the_page_gives_that_releases_counts(imported, admin, decide):
    imported(5)
    take_as_sound()
    decide("drop", 0)
    command("release", "b")
    decide("drop", 1), decide("drop", 2)
    now, then = (words(admin.get(f"/benchmarks/b/export/{query}")) for query in ("", "?release=1"))
    assert "Only validated items (2)" in now
    assert "2 of 5 items validated These items are left out: Dropped 3" in now
    assert "The items of release 1 (4)" in then
    assert "4 of 5 items in release 1 These items are left out: Dropped 1" in then
    assert "(2)" not in then
    assert "/export/?release=1" in then
    assert admin.get("/benchmarks/b/export/?release=2").status_code == 404
