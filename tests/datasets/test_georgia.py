import shapely

from gwpca.datasets import load_georgia


def test_the_counties_add_up_to_the_state():
    counties = load_georgia()
    assert counties["AreaKey"].str.fullmatch(r"13\d{3}").all()
    assert counties["AreaKey"].nunique() == 159
    assert counties["TotPop90"].sum() == 6_478_216  # the state's count in the 1990 census
    assert counties.notna().all(axis=None)


def test_the_counties_share_their_borders_and_lie_in_georgia():
    counties = load_georgia()
    assert counties.is_valid.all()
    assert shapely.coverage_is_valid(counties.geometry.array)
    atlanta = shapely.Point(-84.39, 33.75)
    fulton = counties[counties.to_crs(4326).contains(atlanta)]
    assert fulton["AreaKey"].tolist() == ["13121"]
