FROM python:3.11-slim

# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home earmark \
    && install -d -o earmark -g earmark /opt/earmark /data /secrets/site /secrets/postgres /secrets/redis /secrets/s3
USER 10001
ENV PATH=/opt/earmark/bin:$PATH EARMARK_HOME=/data PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1

WORKDIR /home/earmark/source
# Owned by the user, who otherwise could not read a checkout that was made with a strict umask.
COPY --chown=earmark requirements.txt ./
RUN python -m venv /opt/earmark && pip install --requirement requirements.txt
COPY --chown=earmark . ./
RUN pip install --no-deps .

WORKDIR /data
EXPOSE 8000
CMD ["earmark", "serve", "--host=0.0.0.0", "--port=8000"]
