"""Each way to install that builds the library. Through ccache they share one compilation."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from user import BUNDLE, COMPILED, FETCHED, UNOPTIMIZED, VERSION, User

from dev import install, sources
from dev.places import CUDA_RELEASES
from dev.process import cores


def url_of(repository):
    """With no host, Debian's pip refuses it after `cuhitch @`."""
    return f"file://localhost{repository}"


def pip_from_a_checkout(user, repository, _package):
    user.run("git", "clone", repository, ".")
    user.pip_install(".")
    return user.python()


def pip_from_git(user, repository, _package):
    user.pip_install(f"cuhitch @ git+{url_of(repository)}")
    return user.python()


def pip_from_the_sdist(user, _repository, package):
    user.pip_install(package(f"{VERSION}.tar.gz"))
    return user.python()


def gem_from_source(user, _repository, package):
    user.gem_install(package(f"{VERSION}.gem"))
    assert user.run("ruby", "-rcuhitch", "-e", "p Cuhitch.extension?") == "true\n"
    return user.ruby()


def bundler_from_git(user, repository, _package):
    (user.folder / "Gemfile").write_text(f'gem "cuhitch", git: "{url_of(repository)}"\n')
    user.run(*BUNDLE, "install")
    user.env["RUBYOPT"] = "-rbundler/setup"
    return user.ruby()


def cmake_from_git(user, repository, _package):
    return user.fetch_with_cmake(f"-DGIT_URL={url_of(repository)}", "-DGIT_TAG=origin/HEAD")


def cmake_from_the_sdist(user, _repository, package):
    return user.fetch_with_cmake(f"-DSOURCE_URL={package(f'{VERSION}.tar.gz')}")


WAYS = [gem_from_source, pip_from_a_checkout, pip_from_git, pip_from_the_sdist, bundler_from_git]
CMAKE_WAYS = [cmake_from_git, cmake_from_the_sdist]


@pytest.fixture(scope="module")
def outcomes(package, tmp_path_factory):
    top = tmp_path_factory.mktemp("from-source")
    repository = sources.snapshot(top / "repository")
    (top / "tmp").mkdir()
    variables = {
        "CUHITCH_DRIVER": "none",
        "CUHITCH_NVRTC": str(CUDA_RELEASES / "12.9/lib/libnvrtc.so.12"),
        "CCACHE_BASEDIR": str(top),
        **UNOPTIMIZED,
        "PIP_BUILD_CONSTRAINT": str(install.PINS),
        "PIP_CONSTRAINT": str(install.PINS),
        "TMPDIR": str(top / "tmp"),
    }
    with ThreadPoolExecutor(cores()) as pool:
        started = {}
        for way in WAYS + CMAKE_WAYS:
            started[way] = pool.submit(
                way, User(top / way.__name__, **variables), repository, package
            )
            # The first fills the cache.
            started[WAYS[0]].exception()
    return started


@pytest.mark.parametrize("way", WAYS)
def test_builds_and_compiles_a_kernel(outcomes, way):
    assert outcomes[way].result() == [COMPILED]


@pytest.mark.parametrize("way", CMAKE_WAYS)
def test_cmake_builds_it_and_links_both_libraries(outcomes, way):
    assert outcomes[way].result() == FETCHED
