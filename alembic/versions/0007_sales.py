"""Firearm sales and the records that go with them."""

import sqlalchemy as sa
from alembic import op
from geoalchemy2 import Geometry
from sqlalchemy.dialects import postgresql

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    """Apply the revision."""
    op.create_table(
        "sale",
        sa.Column("dataset", sa.Text(), nullable=False, comment="The dataset's name."),
        sa.Column(
            "sale_id", sa.Text(), nullable=False, comment="The agency's number for the record."
        ),
        sa.Column("sale_date", sa.Date(), nullable=False, comment="The date of the transaction."),
        sa.Column(
            "transaction_type",
            sa.Text(),
            nullable=False,
            comment="denial, or the kind of transfer, such as sale or pawn redemption.",
        ),
        sa.Column(
            "gun_show", sa.Boolean(), nullable=True, comment="Whether it took place at a gun show."
        ),
        sa.Column(
            "purchaser_hash",
            sa.BigInteger(),
            nullable=False,
            comment="A keyed hash of the purchaser's ID.",
        ),
        sa.Column(
            "age",
            sa.SmallInteger(),
            nullable=True,
            comment="The purchaser's age on the sale date, in whole years.",
        ),
        sa.Column("sex", sa.Text(), nullable=True, comment="female, male or other."),
        sa.Column(
            "race",
            sa.Text(),
            nullable=True,
            comment="white, black, hispanic, asian, native american, pacific islander or other.",
        ),
        sa.Column(
            "purchaser_tract",
            sa.Text(),
            nullable=True,
            comment="The GEOID of the tract of the purchaser's home.",
        ),
        sa.Column(
            "purchaser_place",
            sa.Text(),
            nullable=True,
            comment="The GEOID of the city that holds it, or lies within 1 km.",
        ),
        sa.Column(
            "dealer_id", sa.Text(), nullable=True, comment="The agency's number for the dealer."
        ),
        sa.Column(
            "dealer_tract",
            sa.Text(),
            nullable=True,
            comment="The GEOID of the tract of the dealer's premises on that date.",
        ),
        sa.Column(
            "dealer_place",
            sa.Text(),
            nullable=True,
            comment="The GEOID of the city that holds them, or lies within 1 km.",
        ),
        sa.Column(
            "distance_km",
            sa.SmallInteger(),
            nullable=True,
            comment="From the home to the premises, to the nearest km.",
        ),
        sa.Column("make", sa.Text(), nullable=True, comment="The maker, in one spelling."),
        sa.Column("model", sa.Text(), nullable=True, comment="The model, as the file gave it."),
        sa.Column(
            "serial_hash",
            sa.BigInteger(),
            nullable=True,
            comment="A keyed hash of the serial number; null if it has none.",
        ),
        sa.Column(
            "firearm_type",
            sa.Text(),
            nullable=True,
            comment="The kind of gun, such as semiautomatic pistol, revolver or rifle.",
        ),
        sa.Column("caliber", sa.Text(), nullable=True, comment="The calibre, as the file gave it."),
        sa.Column(
            "caliber_class",
            sa.Text(),
            nullable=True,
            comment="small, medium, large; rimfire, centerfire; 410, gauge; or frame.",
        ),
        sa.Column(
            "inexpensive",
            sa.Boolean(),
            nullable=True,
            comment="Whether the maker is on the list of inexpensive makers.",
        ),
        sa.Column(
            "lost_or_stolen_date",
            sa.Date(),
            nullable=True,
            comment="When the gun was reported lost or stolen afterwards.",
        ),
        sa.PrimaryKeyConstraint("dataset", "sale_id", name=op.f("sale_pkey")),
        schema="restricted",
        comment="A transfer of one firearm, or an attempt that was denied.",
    )
    op.create_index(
        op.f("sale_serial_hash_idx"), "sale", ["serial_hash"], unique=False, schema="restricted"
    )
    op.create_table(
        "sale_source",
        sa.Column("dataset", sa.Text(), nullable=False, comment="The sales dataset."),
        sa.Column(
            "fields",
            postgresql.ARRAY(sa.Text()),
            nullable=False,
            comment="The fields that its files have had.",
        ),
        sa.Column(
            "tracts", sa.Text(), nullable=True, comment="The dataset that its tracts belong to."
        ),
        sa.Column(
            "places", sa.Text(), nullable=True, comment="The dataset that its cities belong to."
        ),
        sa.Column(
            "dealers", sa.Text(), nullable=True, comment="The dataset that placed its dealers."
        ),
        sa.Column(
            "streets",
            sa.Text(),
            nullable=True,
            comment="The dataset that geocoded its purchasers' addresses.",
        ),
        sa.ForeignKeyConstraint(
            ["dataset"],
            ["core.dataset.dataset"],
            name=op.f("sale_source_dataset_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("dataset", name=op.f("sale_source_pkey")),
        schema="restricted",
        comment="What a sales dataset was loaded with. Later loads into it use the same.",
    )
    op.create_table(
        "recovery",
        sa.Column("dataset", sa.Text(), nullable=False, comment="The dataset's name."),
        sa.Column(
            "source_key", sa.Text(), nullable=False, comment="A key made from the stored columns."
        ),
        sa.Column(
            "recovery_date", sa.Date(), nullable=False, comment="When the police recovered the gun."
        ),
        sa.Column(
            "recorded_date",
            sa.Date(),
            nullable=True,
            comment="When the recovery entered the agency's records.",
        ),
        sa.Column("make", sa.Text(), nullable=True, comment="The maker, in one spelling."),
        sa.Column(
            "serial_hash",
            sa.BigInteger(),
            nullable=True,
            comment="A keyed hash of the serial number; null if it has none.",
        ),
        sa.Column(
            "category",
            sa.Text(),
            nullable=True,
            comment="violent, property, firearm, alcohol, drug or other.",
        ),
        sa.PrimaryKeyConstraint("dataset", "source_key", name=op.f("recovery_pkey")),
        schema="restricted",
        comment="A gun recovered by the police. restricted.linked_recovery gives its sale.",
    )
    op.create_table(
        "purchaser_arrest",
        sa.Column("dataset", sa.Text(), nullable=False, comment="The dataset's name."),
        sa.Column(
            "source_key", sa.Text(), nullable=False, comment="A key made from the stored columns."
        ),
        sa.Column(
            "purchaser_hash",
            sa.BigInteger(),
            nullable=False,
            comment="A keyed hash of the purchaser's ID.",
        ),
        sa.Column("arrest_date", sa.Date(), nullable=False, comment="The date of the arrest."),
        sa.Column(
            "recorded_date",
            sa.Date(),
            nullable=True,
            comment="When the arrest entered the agency's records.",
        ),
        sa.Column(
            "category",
            sa.Text(),
            nullable=False,
            comment="violent, property, firearm, alcohol, drug or other.",
        ),
        sa.PrimaryKeyConstraint("dataset", "source_key", name=op.f("purchaser_arrest_pkey")),
        schema="restricted",
        comment="An arrest of a purchaser on one charge.",
    )
    op.create_table(
        "dealer",
        sa.Column("dataset", sa.Text(), nullable=False, comment="The dataset's name."),
        sa.Column(
            "source_key", sa.Text(), nullable=False, comment="A key made from the stored columns."
        ),
        sa.Column(
            "dealer_id", sa.Text(), nullable=False, comment="The agency's number for the dealer."
        ),
        sa.Column(
            "active_from",
            sa.Date(),
            nullable=True,
            comment="Its first day at these premises; null sets no limit.",
        ),
        sa.Column(
            "active_until",
            sa.Date(),
            nullable=True,
            comment="Its last day there, included; null sets no limit.",
        ),
        sa.Column(
            "geom",
            Geometry(geometry_type="POINT", srid=4326, spatial_index=False),
            nullable=True,
            comment="The premises; null if the address was not matched.",
        ),
        sa.PrimaryKeyConstraint("dataset", "source_key", name=op.f("dealer_pkey")),
        schema="restricted",
        comment="A licensed dealer at one address.",
    )
    op.create_table(
        "rejected_row",
        sa.Column("load_id", sa.Integer(), nullable=False, comment="The load."),
        sa.Column("file", sa.Text(), nullable=False, comment="The file, with its sheet or layer."),
        sa.Column(
            "row_number",
            sa.Integer(),
            nullable=False,
            comment="The row as a spreadsheet numbers it.",
        ),
        sa.Column(
            "reason",
            sa.Text(),
            nullable=False,
            comment="Why it was left out, in words that quote none of it.",
        ),
        sa.ForeignKeyConstraint(
            ["load_id"],
            ["core.load.load_id"],
            name=op.f("rejected_row_load_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("load_id", "file", "row_number", name=op.f("rejected_row_pkey")),
        schema="restricted",
        comment="A row that a load of a restricted kind left out. Its content is never stored.",
    )
    op.create_table(
        "hash_key",
        sa.Column("fingerprint", sa.Text(), nullable=False, comment="A one-way digest of the key."),
        sa.PrimaryKeyConstraint("fingerprint", name=op.f("hash_key_pkey")),
        schema="restricted",
        comment="Recognises the key that hashed the identifiers. The key is kept elsewhere.",
    )
    op.create_table(
        "predictor",
        sa.Column("dataset", sa.Text(), nullable=False, comment="The sales dataset."),
        sa.Column(
            "position",
            sa.Integer(),
            nullable=False,
            comment="Its place in sale_vector.vector, from 1.",
        ),
        sa.Column("predictor", sa.Text(), nullable=False, comment="The predictor's name."),
        sa.Column(
            "family",
            sa.Text(),
            nullable=False,
            comment="The group of predictors that it belongs to.",
        ),
        sa.Column("description", sa.Text(), nullable=False, comment="What it measures."),
        sa.Column(
            "in_full_set", sa.Boolean(), nullable=False, comment="Whether the full model uses it."
        ),
        sa.Column(
            "in_reduced_set",
            sa.Boolean(),
            nullable=False,
            comment="Whether the reduced model uses it.",
        ),
        sa.Column(
            "source_datasets",
            postgresql.ARRAY(sa.Text()),
            nullable=False,
            comment="The datasets that were read.",
        ),
        sa.Column(
            "made_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When.",
        ),
        sa.ForeignKeyConstraint(
            ["dataset"],
            ["core.dataset.dataset"],
            name=op.f("predictor_dataset_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("dataset", "position", name=op.f("predictor_pkey")),
        schema="restricted",
        comment="A predictor that `gvatlas predictors` last stored for a sales dataset.",
    )
    op.create_table(
        "sale_vector",
        sa.Column("dataset", sa.Text(), nullable=False, comment="The sales dataset."),
        sa.Column("sale_id", sa.Text(), nullable=False, comment="The sale."),
        sa.Column(
            "vector",
            postgresql.ARRAY(sa.REAL()),
            nullable=False,
            comment="Its predictors, in order of position; NaN is missing.",
        ),
        sa.PrimaryKeyConstraint("dataset", "sale_id", name=op.f("sale_vector_pkey")),
        schema="restricted",
        comment="A sale's stored predictors. restricted.sale_predictor shows them by name.",
    )
    op.create_table(
        "place",
        sa.Column(
            "place_id",
            sa.Integer(),
            sa.Identity(),
            nullable=False,
            comment="A key that reloads keep.",
        ),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The dataset's name."),
        sa.Column(
            "geoid",
            sa.Text(),
            nullable=False,
            comment="The census GEOID: two digits for the state and five for the place.",
        ),
        sa.Column("name", sa.Text(), nullable=True, comment="The city's name."),
        sa.Column(
            "geom",
            Geometry(geometry_type="MULTIPOLYGON", srid=4326, spatial_index=False, nullable=False),
            nullable=False,
            comment="The boundary.",
        ),
        sa.ForeignKeyConstraint(
            ["dataset"], ["core.dataset.dataset"], name=op.f("place_dataset_fkey")
        ),
        sa.PrimaryKeyConstraint("place_id", name=op.f("place_pkey")),
        sa.UniqueConstraint("dataset", "geoid", name=op.f("place_dataset_geoid_key")),
        schema="core",
        comment="A city or another census place.",
    )
    op.create_index(
        op.f("place_geom_idx"),
        "place",
        ["geom"],
        unique=False,
        schema="core",
        postgresql_using="gist",
    )
    op.create_table(
        "place_crime",
        sa.Column("dataset", sa.Text(), nullable=False, comment="The dataset's name."),
        sa.Column(
            "source_key",
            sa.Text(),
            nullable=False,
            comment="The year and the agency, or the place.",
        ),
        sa.Column("geoid", sa.Text(), nullable=False, comment="The place."),
        sa.Column(
            "agency",
            sa.Text(),
            nullable=True,
            comment="The police agency's ORI; null if the counts are the whole place's.",
        ),
        sa.Column("year", sa.SmallInteger(), nullable=False, comment="The calendar year."),
        sa.Column(
            "population",
            sa.Double(),
            nullable=False,
            comment="The residents covered; 0 for a campus or transit agency.",
        ),
        sa.Column("violent", sa.Double(), nullable=True, comment="Violent crimes."),
        sa.Column("property", sa.Double(), nullable=True, comment="Property crimes."),
        sa.Column(
            "firearm", sa.Double(), nullable=True, comment="Robberies and assaults with a firearm."
        ),
        sa.PrimaryKeyConstraint("dataset", "source_key", name=op.f("place_crime_pkey")),
        schema="core",
        comment="A year's reported crimes in a place, or those of one of its police agencies.",
    )
    op.create_table(
        "tract_sales",
        sa.Column("dataset", sa.Text(), nullable=False, comment="The sales dataset."),
        sa.Column(
            "year", sa.SmallInteger(), nullable=False, comment="The calendar year of the sales."
        ),
        sa.Column(
            "geoid", sa.Text(), nullable=False, comment="The tract of the purchasers' homes."
        ),
        sa.Column(
            "tracts", sa.Text(), nullable=False, comment="The dataset that the tract belongs to."
        ),
        sa.Column(
            "recoveries",
            sa.Text(),
            nullable=True,
            comment="The recoveries dataset, if one was given.",
        ),
        sa.Column(
            "sales",
            sa.Integer(),
            nullable=True,
            comment="Completed transfers; null if there are none or they are hidden.",
        ),
        sa.Column(
            "recovered",
            sa.Integer(),
            nullable=True,
            comment="Those recovered within 365 days; null if none or hidden.",
        ),
        sa.Column(
            "feature_id",
            sa.Integer(),
            sa.Identity(),
            nullable=False,
            comment="Its key in its gis layer.",
        ),
        sa.UniqueConstraint("feature_id", name=op.f("tract_sales_feature_id_key")),
        sa.ForeignKeyConstraint(
            ["dataset"],
            ["core.dataset.dataset"],
            name=op.f("tract_sales_dataset_fkey"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["tracts"],
            ["core.dataset.dataset"],
            name=op.f("tract_sales_tracts_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("dataset", "year", "geoid", name=op.f("tract_sales_pkey")),
        schema="core",
        comment="A year's sales to a tract's residents, from restricted.publish_tract_sales.",
    )
    op.create_index(
        op.f("tract_sales_tracts_geoid_idx"), "tract_sales", ["tracts", "geoid"], schema="core"
    )
