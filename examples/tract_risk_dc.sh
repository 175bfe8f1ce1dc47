#!/bin/sh
# The study of Zhu, Gorman and Horel on Washington, DC: violent crime against the density of alcohol
# outlets and of drug arrests, with twelve neighbourhood measures in three groups.
#
# The years differ: the population is of 2010, the ACS of 2008-2012, the licences of 2016, the crimes
# of 2017 and the arrests of 2024. So this shows the method, and is no finding about Washington.
#
# Usage: tract_risk_dc.sh [DATA_FOLDER [OPTIONS OF FIT BYM...]]
set -eu
data="${1:-${GVATLAS_TEST_DATA:?Give the folder of real files}}/dc"
[ $# -eq 0 ] || shift

gvatlas load tracts "$data/tracts_2010.geojson" --name dc
for table in 02 03 04 05; do
    gvatlas load measures "$data/ACS_12_5YR_DP$table.csv" --name dc --prefix "dp${table}_"
done
gvatlas load crimes "$data/Crime_Incidents_in_2017.zip" --name dc_crimes
gvatlas load crimes "$data/arrests_2024.csv" --name dc_arrests
gvatlas load outlets "$data/liquor_licenses_2016.geojson" --name dc_outlets

gvatlas aggregate dc_crimes --tracts dc --as violent --where class=violent
gvatlas aggregate dc_arrests --tracts dc --as drug_density --where class=drug --per 100
gvatlas aggregate dc_outlets --tracts dc --as outlet_density --per 100

derive() { gvatlas derive --tracts dc --as "$1" "$2"; }
derive poverty dp03_HC03_VC156
derive assistance dp03_HC03_VC97
derive unemployed dp03_HC03_VC13
derive female_headed dp02_HC03_VC12
derive black dp05_HC03_VC44
derive latino dp05_HC03_VC82
derive owner_occupied dp04_HC03_VC63
derive vacant dp04_HC03_VC05
derive adults_per_child "dp05_HC01_VC23 / (dp05_HC01_VC03 - dp05_HC01_VC23)"
derive density "population / SQ_MILES"
# Two stand-ins: the same house after one year rather than five, and ages 15-24 times the male share.
derive same_house dp02_HC03_VC118
derive young_males "(dp05_HC03_VC10 + dp05_HC03_VC11) * dp05_HC03_VC04 / 100"

gvatlas fit bym --tracts dc --outcome violent --preset paper --name dc_paper \
    --covariate outlet_density --covariate drug_density \
    --group disadvantage=poverty,assistance,unemployed,female_headed,black,latino \
    --group instability=same_house,owner_occupied,vacant \
    --group demography=adults_per_child,density,young_males "$@"

gvatlas sql "
    SELECT model, prior, round(p_d) AS p_d, round(dic) AS dic, round(waic) AS waic, round(loo) AS loo
    FROM results.model_comparison JOIN (SELECT run_id, name FROM results.latest_run) AS run USING (run_id)
    WHERE name = 'dc_paper' ORDER BY model, prior"
echo "The years of these files differ (2008 to 2024), so read the result as an illustration."
