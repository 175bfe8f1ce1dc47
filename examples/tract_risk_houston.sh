#!/bin/sh
# Violent crime in the part of Harris County that the Houston police cover, January to August 2010,
# against measures from the CDC/ATSDR Social Vulnerability Index, which is of later years.
#
# The paper's own data of 2000 is not public, and these files place no outlet or drug offence, so
# this is not a replication.
#
# Usage: tract_risk_houston.sh [DATA_FOLDER [OPTIONS OF FIT BYM...]]
set -eu
data="${1:-${GVATLAS_TEST_DATA:?Give the folder of real files}}"
[ $# -eq 0 ] || shift

gvatlas load tracts "$data/houston/harris_tracts_2010.geojson" --name harris
gvatlas load measures "$data/census/svi_texas.csv" --name harris
# The file's time column is in UTC but has no offset.
gvatlas load crimes "$data/houston/crime_2010_geocoded.csv.gz" --name houston_crimes --column time=hour

# The police file has a few stray records in tracts that other forces patrol, and a low count there
# is no sign of safety. So a tract counts as covered if it has at least one record of any offence for
# every 200 residents; the city as a whole has about eight.
gvatlas aggregate houston_crimes --tracts harris --as records --empty-as-null
gvatlas aggregate houston_crimes --tracts harris --as violent_records --where class=violent --empty-as-null
# The square root of a negative number is null, which leaves the tract out of the likelihood.
gvatlas derive --tracts harris --as violent "violent_records + 0 * sqrt(200 * records - population)"

gvatlas fit bym --tracts harris --outcome violent --name houston \
    --covariate EP_POV --covariate EP_UNEMP --covariate EP_MINRTY --covariate EP_NOVEH \
    --drop-incomplete "$@"
