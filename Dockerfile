FROM python:3.11-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1
WORKDIR /src

# The dependencies come first, so that a change to the code does not install them again.
COPY pyproject.toml constraints.txt ./
RUN touch README.md && pip install --constraint constraints.txt ".[postgres,dask]"

COPY README.md LICENSE ./
COPY warehouse warehouse
COPY rpg_crawler rpg_crawler
COPY modeling modeling
COPY pipeline pipeline
RUN pip install --no-deps --force-reinstall .

# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --create-home --uid 10001 rpg \
    && install --directory --owner rpg --group rpg /data /data/dagster /cache
USER 10001
WORKDIR /data
ENV RPG_HOME=/data RPG_CACHE=/cache

CMD ["rpg", "--help"]
