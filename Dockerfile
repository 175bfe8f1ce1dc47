FROM python:3.11-slim-bookworm

# The user's number should be that of whoever owns the project folder.
ARG UID=1000
ENV GVATLAS_HOME=/var/lib/gvatlas GVATLAS_CACHE=/var/cache/gvatlas PYTHONUNBUFFERED=1
RUN useradd --uid "$UID" --create-home gvatlas \
    && install -d -o gvatlas -m 700 "$GVATLAS_HOME" "$GVATLAS_CACHE" /project

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt '/src[cluster]'

USER gvatlas
# CmdStan, the compiled Stan programs, and psql, pg_dump and pg_restore.
RUN python -m gvatlas.provision && rm -r "$GVATLAS_CACHE/downloads"

WORKDIR /project
CMD ["gvatlas", "--help"]
