CREATE TABLE IF NOT EXISTS accounts (
  id      VARCHAR(20) PRIMARY KEY,
  owner   VARCHAR(100) NOT NULL,
  balance DECIMAL(12, 2) NOT NULL CHECK (balance >= 0)
);

CREATE TABLE IF NOT EXISTS transfers (
  id     VARCHAR(36) PRIMARY KEY,
  payer  VARCHAR(20) NOT NULL REFERENCES accounts,
  payee  VARCHAR(20) NOT NULL REFERENCES accounts,
  amount DECIMAL(12, 2) NOT NULL CHECK (amount > 0)
);
