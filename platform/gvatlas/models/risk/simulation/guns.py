"""The guns on sale, and the ways in which clerks and police spell them."""

import numpy as np
import polars as pl
from numpy.random import Generator

from gvatlas.models.risk.simulation.draws import Ints, labels, pick

# Each class's share of the guns sold where long guns are on record, its type and its calibres.
CLASSES = {
    "small": (0.08, "PISTOL", ["22LR", ".22", "22 LR", ".25 ACP", "32", ".32 Auto"]),
    "medium": (0.205, "PISTOL", ["9MM", "9 mm Luger", "9", ".380 ACP", "38", ".357 Mag"]),
    "large": (0.275, "PISTOL", ["40 S&W", "40", ".45 ACP", "45", "10", "44 MAG"]),
    "rimfire": (0.08, "RIFLE", ["22LR", "22", ".22 Long Rifle", "17 HMR", "22 WMR", ".22"]),
    "centerfire": (0.175, "RIFLE", ["5.56", "223", ".308 Win", "30-06", "7.62x39", "22-250"]),
    "rifle frame": (0.07, "RIFLE", ["FRAME ONLY", "Receiver"] * 3),
    "410": (0.01, "SHOTGUN", [".410", "410", "410 Bore"] * 2),
    "gauge": (0.103, "SHOTGUN", ["12 GA", "12", "12 Gauge", "20GA", "20", "10"]),
    "shotgun frame": (0.002, "SHOTGUN", ["FRAME ONLY", "Receiver"] * 3),
}
HANDGUNS = ("small", "medium", "large")
SPELLINGS = 3  # of each maker
CALIBERS_EACH = 6

# Each maker's weight among handguns and among long guns, and its spellings; the last is a code.
_MAKERS = [
    (24, 0, "GLOCK", "Glock, Inc.", "GLC"),
    (21, 10, "SMITH & WESSON", "Smith and Wesson", "SW"),
    (15, 22, "STURM, RUGER & CO.", "Ruger", "SR"),
    (10, 3, "SIG SAUER", "Sig-Sauer", "SSS"),
    (10, 3, "SPRINGFIELD ARMORY", "Springfield", "SPR"),
    (6, 5, "BERETTA", "Beretta USA", "BER"),
    (5, 4, "COLT", "Colt's Mfg", "CLT"),
    (0, 23, "REMINGTON", "Remington Arms Co.", "REM"),
    (0, 18, "MOSSBERG", "O.F. Mossberg & Sons", "MOS"),
    (0, 11, "SAVAGE", "Savage Arms", "SAV"),
    (4, 1, "HI-POINT", "Hi Point Firearms", "HIH"),
    (3, 0, "PHOENIX ARMS", "Phoenix", "PHE"),
    (2, 0, "JIMENEZ ARMS", "Jimenez", "JMZ"),
]
MAKERS = len(_MAKERS)
FIRST_INEXPENSIVE = 10
MAKES = pl.Series([spelling for maker in _MAKERS for spelling in maker[2:]])
CALIBERS = pl.Series([caliber for _, _, calibers in CLASSES.values() for caliber in calibers])
TYPES = pl.Series([kind for _, kind, _ in CLASSES.values()])


def new_guns(rng: Generator, handguns_only: Ints, count: int) -> pl.DataFrame:
    """Draw guns, of which some must be handguns. Every maker counts its serials from one start."""
    shares = {name: share for name, (share, _, _) in CLASSES.items()}
    classes = labels(rng, shares, count)
    handgun_shares = {name: share * (name in HANDGUNS) for name, share in shares.items()}
    classes.scatter(handguns_only, labels(rng, handgun_shares, len(handguns_only)))
    handgun = classes.is_in(HANDGUNS).to_numpy()
    makers = (pick(rng, [maker[kind] for maker in _MAKERS], count) for kind in (0, 1))
    return pl.DataFrame(
        {
            "class": classes,
            "caliber": rng.integers(CALIBERS_EACH, size=count, dtype=np.uint8),
            "maker": np.where(handgun, *makers).astype(np.uint8),
            "revolver": handgun & (rng.random(count) < 0.17),
        }
    ).with_columns(serial=pl.int_range(pl.len(), dtype=pl.Int32).over("maker"))
