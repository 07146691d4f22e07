import pytest

from bookbuild.project import BuildError
from bookbuild.site import dead_links, publish


@pytest.fixture
def site(tmp_path):
    folder = tmp_path / "build" / "site"
    (folder / "sub").mkdir(parents=True)
    (folder / "a b.html").write_text('<p id="here">')
    return folder


@pytest.mark.parametrize(
    ("address", "alive"),
    [
        ("../a%20b.html#here", True),
        ("#own", True),
        ("https://example.org/x", True),
        ("../a%20b.html#gone", False),
        ("#here", False),
        ("a%20b.html", False),
    ],
)
def test_a_link_needs_its_file_and_its_anchor(site, address, alive):
    (site / "sub/page.html").write_text(f'<a id="own" href="{address}">')
    assert dead_links(site) == (
        [] if alive else [f"sub/page.html: dead link to {address}"]
    )


def test_only_a_sound_site_replaces_the_last_one(site, tmp_path):
    book = tmp_path / "_book"
    publish(site, book)
    (site / "a b.html").rename(site / "c.html")
    (site / "d.html").write_text('<img src="missing.svg">')
    with pytest.raises(BuildError, match="missing.svg"):
        publish(site, book)
    assert [page.name for page in book.glob("*.html")] == ["a b.html"]
    (site / "d.html").unlink()
    publish(site, book)
    assert [page.name for page in book.glob("*.html")] == ["c.html"]
