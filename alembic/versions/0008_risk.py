"""The risk model's tables."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    """Apply the revision."""
    op.create_table(
        "risk_threshold",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "outcome",
            sa.Text(),
            nullable=False,
            comment="Recovery within 365 days: in any crime, or in a violent one.",
        ),
        sa.Column(
            "rule",
            sa.Text(),
            nullable=False,
            comment="How the threshold was chosen, on out-of-bag training scores.",
        ),
        sa.Column(
            "threshold", sa.Double(), nullable=False, comment="The least score that is flagged."
        ),
        sa.Column(
            "true_positives",
            sa.Integer(),
            nullable=True,
            comment="Recovered sales at or above the threshold.",
        ),
        sa.Column(
            "false_positives",
            sa.Integer(),
            nullable=True,
            comment="Other sales at or above the threshold.",
        ),
        sa.Column(
            "sensitivity",
            sa.Double(),
            nullable=True,
            comment="The share of recovered sales at or above it.",
        ),
        sa.Column(
            "specificity", sa.Double(), nullable=True, comment="The share of other sales below it."
        ),
        sa.Column(
            "positive_predictive_value",
            sa.Double(),
            nullable=True,
            comment="The share recovered, at or above it.",
        ),
        sa.Column(
            "f_measure",
            sa.Double(),
            nullable=True,
            comment="The harmonic mean of sensitivity and specificity.",
        ),
        sa.Column(
            "youden", sa.Double(), nullable=True, comment="Sensitivity plus specificity, less one."
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("risk_threshold_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "outcome", "rule", name=op.f("risk_threshold_pkey")),
        schema="results",
        comment="The test sales at one threshold of the score.",
    )
    op.create_table(
        "risk_extreme",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "outcome",
            sa.Text(),
            nullable=False,
            comment="Recovery within 365 days: in any crime, or in a violent one.",
        ),
        sa.Column("threshold", sa.Double(), nullable=False, comment="Their least score."),
        sa.Column("sales", sa.Integer(), nullable=True, comment="The test sales."),
        sa.Column("recovered", sa.Integer(), nullable=True, comment="Those that were recovered."),
        sa.Column(
            "recovered_share", sa.Double(), nullable=True, comment="The share that was recovered."
        ),
        sa.Column(
            "expected",
            sa.Double(),
            nullable=True,
            comment="The sum of their calibrated probabilities.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("risk_extreme_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "outcome", "threshold", name=op.f("risk_extreme_pkey")),
        schema="results",
        comment="The test sales with the very highest scores.",
    )
    op.create_table(
        "risk_ventile",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "outcome",
            sa.Text(),
            nullable=False,
            comment="Recovery within 365 days: in any crime, or in a violent one.",
        ),
        sa.Column(
            "first_ventile",
            sa.SmallInteger(),
            nullable=False,
            comment="The first twentieth; 1 has the highest scores.",
        ),
        sa.Column(
            "last_ventile",
            sa.SmallInteger(),
            nullable=False,
            comment="The last twentieth, included.",
        ),
        sa.Column("sales", sa.Integer(), nullable=True, comment="The test sales."),
        sa.Column("recovered", sa.Integer(), nullable=True, comment="Those that were recovered."),
        sa.Column(
            "recovered_share", sa.Double(), nullable=True, comment="The share that was recovered."
        ),
        sa.Column(
            "expected",
            sa.Double(),
            nullable=True,
            comment="The sum of their calibrated probabilities.",
        ),
        sa.Column(
            "share_of_recoveries",
            sa.Double(),
            nullable=True,
            comment="Their share of all test recoveries.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("risk_ventile_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "run_id", "outcome", "first_ventile", name=op.f("risk_ventile_pkey")
        ),
        schema="results",
        comment="One or more twentieths of the test sales, ranked by score.",
    )
    op.create_table(
        "risk_calibration",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "outcome",
            sa.Text(),
            nullable=False,
            comment="Recovery within 365 days: in any crime, or in a violent one.",
        ),
        sa.Column(
            "min_score", sa.Double(), nullable=False, comment="The band's least score, included."
        ),
        sa.Column(
            "max_score",
            sa.Double(),
            nullable=False,
            comment="Its upper end, included only if it is 1.",
        ),
        sa.Column("sales", sa.Integer(), nullable=True, comment="The test sales."),
        sa.Column("recovered", sa.Integer(), nullable=True, comment="Those that were recovered."),
        sa.Column(
            "recovered_share", sa.Double(), nullable=True, comment="The share that was recovered."
        ),
        sa.Column(
            "expected",
            sa.Double(),
            nullable=True,
            comment="The sum of their calibrated probabilities.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("risk_calibration_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "run_id", "outcome", "min_score", name=op.f("risk_calibration_pkey")
        ),
        schema="results",
        comment="Expected and actual recoveries among the test sales in a band of scores.",
    )
    op.create_table(
        "risk_group",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "outcome",
            sa.Text(),
            nullable=False,
            comment="Recovery within 365 days: in any crime, or in a violent one.",
        ),
        sa.Column("attribute", sa.Text(), nullable=False, comment="race, sex or age."),
        sa.Column(
            "group_name",
            sa.Text(),
            nullable=False,
            comment="The group, or several that were pooled.",
        ),
        sa.Column("auc", sa.Double(), nullable=True, comment="The AUC within the group."),
        sa.Column("sales", sa.Integer(), nullable=True, comment="The test sales."),
        sa.Column("recovered", sa.Integer(), nullable=True, comment="Those that were recovered."),
        sa.Column(
            "recovered_share", sa.Double(), nullable=True, comment="The share that was recovered."
        ),
        sa.Column(
            "expected",
            sa.Double(),
            nullable=True,
            comment="The sum of their calibrated probabilities.",
        ),
        sa.Column(
            "true_positives",
            sa.Integer(),
            nullable=True,
            comment="Recovered sales at or above the threshold.",
        ),
        sa.Column(
            "false_positives",
            sa.Integer(),
            nullable=True,
            comment="Other sales at or above the threshold.",
        ),
        sa.Column(
            "sensitivity",
            sa.Double(),
            nullable=True,
            comment="The share of recovered sales at or above it.",
        ),
        sa.Column(
            "specificity", sa.Double(), nullable=True, comment="The share of other sales below it."
        ),
        sa.Column(
            "positive_predictive_value",
            sa.Double(),
            nullable=True,
            comment="The share recovered, at or above it.",
        ),
        sa.Column(
            "f_measure",
            sa.Double(),
            nullable=True,
            comment="The harmonic mean of sensitivity and specificity.",
        ),
        sa.Column(
            "youden", sa.Double(), nullable=True, comment="Sensitivity plus specificity, less one."
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("risk_group_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "run_id", "outcome", "attribute", "group_name", name=op.f("risk_group_pkey")
        ),
        schema="results",
        comment="Error rates at a threshold of 0.5 for a group of the test sales' purchasers.",
    )
    op.create_table(
        "risk_predictor",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "outcome",
            sa.Text(),
            nullable=False,
            comment="Recovery within 365 days: in any crime, or in a violent one.",
        ),
        sa.Column("predictor", sa.Text(), nullable=False, comment="The predictor's name."),
        sa.Column("description", sa.Text(), nullable=False, comment="What it is, in words."),
        sa.Column(
            "mean_recovered",
            sa.Double(),
            nullable=True,
            comment="Its mean among labelled sales that were recovered.",
        ),
        sa.Column(
            "mean_other",
            sa.Double(),
            nullable=True,
            comment="Its mean among the other labelled sales.",
        ),
        sa.Column(
            "mean_abs_shap",
            sa.Double(),
            nullable=True,
            comment="Its mean absolute SHAP value in random test sales.",
        ),
        sa.Column(
            "accuracy_loss",
            sa.Double(),
            nullable=True,
            comment="The trees' mean loss of accuracy if it is shuffled.",
        ),
        sa.Column(
            "accuracy_loss_recovered",
            sa.Double(),
            nullable=True,
            comment="That loss on recovered sales alone.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("risk_predictor_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "outcome", "predictor", name=op.f("risk_predictor_pkey")),
        schema="results",
        comment="What one predictor does. Importance is no evidence of cause.",
    )
    op.create_table(
        "risk_comparison",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "outcome",
            sa.Text(),
            nullable=False,
            comment="Recovery within 365 days: in any crime, or in a violent one.",
        ),
        sa.Column("model", sa.Text(), nullable=False, comment="The model or variant."),
        sa.Column("auc", sa.Double(), nullable=False, comment="The area under the ROC curve."),
        sa.Column(
            "auc_q025",
            sa.Double(),
            nullable=False,
            comment="The lower end of its 95% bootstrap interval.",
        ),
        sa.Column("auc_q975", sa.Double(), nullable=False, comment="The upper end."),
        sa.Column(
            "average_precision",
            sa.Double(),
            nullable=False,
            comment="The area under the precision-recall curve.",
        ),
        sa.Column(
            "average_precision_q025",
            sa.Double(),
            nullable=False,
            comment="The lower end of its 95% bootstrap interval.",
        ),
        sa.Column("average_precision_q975", sa.Double(), nullable=False, comment="The upper end."),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("risk_comparison_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "outcome", "model", name=op.f("risk_comparison_pkey")),
        schema="results",
        comment="The test accuracy of the forest, of a variant of it, or of a simpler model.",
    )
    op.create_table(
        "risk_tuning",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "outcome",
            sa.Text(),
            nullable=False,
            comment="Recovery within 365 days: in any crime, or in a violent one.",
        ),
        sa.Column(
            "split_predictors",
            sa.Integer(),
            nullable=False,
            comment="The predictors tried at each split.",
        ),
        sa.Column("trees", sa.Integer(), nullable=False, comment="The number of trees."),
        sa.Column(
            "auc",
            sa.Double(),
            nullable=True,
            comment="The validation AUC; null if there was nothing to choose.",
        ),
        sa.Column(
            "chosen", sa.Boolean(), nullable=False, comment="Whether the forest uses this setting."
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("risk_tuning_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "run_id", "outcome", "split_predictors", "trees", name=op.f("risk_tuning_pkey")
        ),
        schema="results",
        comment="One setting of the forest that was tried on the training sales.",
    )
    op.create_table(
        "model_card",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("markdown", sa.Text(), nullable=False, comment="The card."),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("model_card_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", name=op.f("model_card_pkey")),
        schema="results",
        comment="What a risk model is, how well it does, and what it must not be used for.",
    )
    op.create_table(
        "forest",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "outcome",
            sa.Text(),
            nullable=False,
            comment="Recovery within 365 days: in any crime, or in a violent one.",
        ),
        sa.Column(
            "predictors",
            postgresql.ARRAY(sa.Text()),
            nullable=False,
            comment="The predictors' names, in the trees' numbering.",
        ),
        sa.Column(
            "base_value",
            sa.Double(),
            nullable=False,
            comment="The score to which a sale's SHAP values add.",
        ),
        sa.Column(
            "calibration_intercept",
            sa.Double(),
            nullable=False,
            comment="The probability's log odds at a score of 0.5.",
        ),
        sa.Column(
            "calibration_slope",
            sa.Double(),
            nullable=False,
            comment="Their slope in the score's log odds.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["results.run.run_id"], name=op.f("forest_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "outcome", name=op.f("forest_pkey")),
        schema="restricted",
        comment="A stored forest, whose trees are in forest_tree.",
    )
    op.create_table(
        "forest_tree",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "outcome",
            sa.Text(),
            nullable=False,
            comment="Recovery within 365 days: in any crime, or in a violent one.",
        ),
        sa.Column("tree", sa.Integer(), nullable=False, comment="The tree's number, from 0."),
        sa.Column(
            "nodes",
            sa.LargeBinary(),
            nullable=False,
            comment="Its nodes, as numbers in NumPy's .npy format.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("forest_tree_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "outcome", "tree", name=op.f("forest_tree_pkey")),
        schema="restricted",
        comment="One tree of a stored forest.",
    )
    op.create_table(
        "sale_score",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("sale_id", sa.Text(), nullable=False, comment="The sale."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The sale's dataset."),
        sa.Column(
            "score",
            sa.Double(),
            nullable=False,
            comment="The share of trees that vote for recovery. Not a probability.",
        ),
        sa.Column(
            "probability",
            sa.Double(),
            nullable=False,
            comment="The calibrated probability of recovery within 365 days.",
        ),
        sa.Column(
            "violent_score",
            sa.Double(),
            nullable=True,
            comment="The score for recovery in a violent crime.",
        ),
        sa.Column(
            "violent_probability", sa.Double(), nullable=True, comment="Its calibrated probability."
        ),
        sa.Column(
            "out_of_sample",
            sa.Boolean(),
            nullable=False,
            comment="False for a training sale, whose score is out-of-bag.",
        ),
        sa.Column(
            "tested",
            sa.Boolean(),
            nullable=False,
            comment="Whether it is one of the run's test sales.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("sale_score_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "sale_id", "dataset", name=op.f("sale_score_pkey")),
        schema="restricted",
        comment="One sale's risk. A score ranks sales for study; it is no ground to deny one.",
    )
    op.create_table(
        "sale_explanation",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "outcome",
            sa.Text(),
            nullable=False,
            comment="Recovery within 365 days: in any crime, or in a violent one.",
        ),
        sa.Column("sale_id", sa.Text(), nullable=False, comment="The sale."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The sale's dataset."),
        sa.Column(
            "predictor_values",
            postgresql.ARRAY(sa.Double()),
            nullable=False,
            comment="Its values of forest.predictors; NaN if missing.",
        ),
        sa.Column(
            "contributions",
            postgresql.ARRAY(sa.Double()),
            nullable=False,
            comment="What each adds to forest.base_value.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("sale_explanation_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "run_id", "outcome", "sale_id", "dataset", name=op.f("sale_explanation_pkey")
        ),
        schema="restricted",
        comment="One sale's SHAP values. The view sale_reason names and ranks them.",
    )
    for name in ("threshold", "extreme", "ventile", "calibration", "group", "predictor"):
        table = f"risk_{name}"
        op.execute(f"""
            CREATE TABLE restricted.{table} (
                LIKE results.{table} INCLUDING ALL,
                FOREIGN KEY (run_id) REFERENCES results.run ON DELETE CASCADE
            )
        """)
        op.create_table_comment(
            table, f"results.{table}, with no count hidden.", schema="restricted"
        )
