# SPAMFILTER_API_KEY=secret docker compose up
services:
  spamfilter:
    build: .
    command: serve --starter
    environment:
      SPAMFILTER_STORE: redis://redis:6379
      SPAMFILTER_API_KEY: ${SPAMFILTER_API_KEY:?choose a key for the API}
    ports:
      - 127.0.0.1:8025:8025
    depends_on:
      redis:
        condition: service_healthy
    stop_grace_period: 15s
    restart: unless-stopped

  redis:
    image: redis:7-alpine
    # An acknowledged lesson is on disk, and none is ever evicted.
    command: redis-server --appendonly yes --appendfsync always --maxmemory-policy noeviction
    volumes:
      - model:/data
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  model:
