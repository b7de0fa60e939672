from dataclasses import replace

import pytest

from skeinway import InputError, load_vehicle

TUNED = {
    "WPNAV_ACCEL": 800,
    "WPNAV_ACCEL_Z": 500,
    "WPNAV_SPEED_DN": 350,
    "WPNAV_SPEED_UP": 500,
    "WPNAV_JERK": 20,
    "PSC_JERK_XY": 15,
    "PSC_JERK_Z": 20,
    "ANGLE_MAX": 4500,
    "BATT_CAPACITY": 3300,
}
EXPECTED = replace(load_vehicle("show-drone"), name="my (parameter file)", jerk_xy=15)


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "my.param").write_bytes(text.encode(encoding))
    return load_vehicle(tmp_path / "my.param")


@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        ("{},{}\r\n", "utf-8"),
        ("{},{}\r\n", "utf-8-sig"),
        ("{},{}\r\n", "utf-16"),
        ("{:<16} {:f}\n", "utf-8"),
        ("1\t1\t{}\t{:.18f}\t9\n", "utf-8"),
        ('"{}";"{}"\n', "utf-8"),
        ("  {} = {}  # changed on site\n\n", "utf-8"),
    ],
)
def test_each_ground_stations_file_gives_the_same_vehicle(tmp_path, line, encoding):
    text = "# WPNAV_ACCEL,1\n" + "".join(line.format(*item) for item in TUNED.items())
    assert read(tmp_path, text, encoding) == EXPECTED


def test_the_names_in_metres_give_the_same_vehicle(tmp_path):
    text = "WP_ACC,8\nWP_ACC_Z,5\nWP_SPD_DN,3.5\nWP_SPD_UP,5\nPSC_NE_JERK,15\nPSC_JERK_D,20\n"
    assert read(tmp_path, text + "ATC_ANGLE_MAX,45\nWP_JERK,20") == EXPECTED


def test_the_lean_angle_caps_the_acceleration_and_the_attitude_the_jerk(tmp_path):
    vehicle = read(tmp_path, "WPNAV_ACCEL 900\nPSC_JERK_XY 20\nATC_ACCEL_R_MAX 30000")
    assert (vehicle.acceleration_xy, vehicle.jerk_xy) == pytest.approx((5.66, 8.53), abs=0.01)


def test_the_shows_own_parameters_count(tmp_path):
    vehicle = read(tmp_path, "SHOW_CTRL_MODE,3\nSHOW_TAKEOFF_ALT,4\nLAND_SPEED,30")
    assert (vehicle.feedforward, vehicle.takeoff_height, vehicle.landing_speed) == (True, 4, 0.3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("MPC_ACC_HOR 3", "none of ArduCopter's parameters"),
        ("", "none of ArduCopter's parameters"),
        ("RC1_MIN,9\nPSC_JERK_XY,7,5", "PSC_JERK_XY as '7,5' in line 2"),
        ("WPNAV_ACCEL,1 200", "WPNAV_ACCEL as '1 200' in line 1"),
        ("WPNAV_ACCEL,nan", "as 'nan'"),
        ("WPNAV_ACCEL", "as ''"),
        ("WPNAV_SPEED,0", "'speed' must be a number from"),
        ("SHOW_CTRL_MODE,0", "SHOW_CTRL_MODE to 0"),
        ("SHOW_VEL_FF_GAIN,0.5", "SHOW_VEL_FF_GAIN to 0.5"),
        ("SHOW_POST_ACTION,2", "SHOW_POST_ACTION to 2"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
