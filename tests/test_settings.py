import pytest

from drivelike.cli.arguments import _FLEET_METHODS, _METHODS, _SOLVERS
from drivelike.errors import InputError
from drivelike.settings import (
    FleetMethod,
    InverseSettings,
    MethodName,
    Settings,
    SolverName,
    literal_values,
    read_settings,
)


def test_the_defaults_of_inverse_are_the_thesis_s():
    inverse = Settings().inverse
    assert (inverse.first_step, inverse.epochs, inverse.zone_penalty) == (0.01, 50, 1000)
    assert InverseSettings(update="exponentiated").first_step == 0.3


def test_the_command_line_offers_every_choice():
    assert literal_values(MethodName) == _METHODS
    assert literal_values(FleetMethod) == _FLEET_METHODS
    assert literal_values(SolverName) == _SOLVERS


def test_settings_made_in_python_check_themselves():
    with pytest.raises(InputError, match="epochs"):
        InverseSettings(epochs=0)


def test_a_file_saved_by_notepad_is_read(tmp_path):
    (tmp_path / "a.toml").write_bytes(b'\xef\xbb\xbfmethod = "markov"\r\n[inverse]\r\nmargin = 0.01\r\n')
    assert read_settings(tmp_path / "a.toml") == Settings(
        method="markov", inverse=InverseSettings(margin=0.01)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[inverse]\nepoch = 3", "epoch"),
        ('method = "best"', "best"),
        ("time_budget = inf", "time_budget"),
        ("x", "line"),
        pytest.param("x = " + "[" * 5000, "nested deeper", id="brackets"),
        pytest.param("a." * 50_000 + "b = 1", "nested deeper", id="dots"),
    ],
)
def test_a_fault_in_the_file_is_named(tmp_path, text, cause):
    (tmp_path / "a.toml").write_text(text + "\n")
    with pytest.raises(InputError, match=rf"a\.toml.*{cause}"):
        read_settings(tmp_path / "a.toml")
