CREATE INDEX outbox_by_echo ON outbox (echo) WHERE echo IS NOT NULL;
