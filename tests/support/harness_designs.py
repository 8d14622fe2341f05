"""A design with a transaction, for the harness's tests on each database."""

from tests.support.harness import build_design_text

DATABASE = """
properties: {db.url: "URL"}
beans:
  - name: db
    type: com.zaxxer.hikari.HikariDataSource
    properties: {jdbcUrl: "{{db.url}}", username: shop, password: "{{env:DB_PASSWORD}}"}
  - name: transactions
    type: org.springframework.jdbc.datasource.DataSourceTransactionManager
    properties: {dataSource: "#bean:db"}
database:
  schema: |
    create table orders (id int primary key, amount decimal(9, 2), placed timestamp, paid boolean default false);
    create table ledger (order_id int, amount decimal(9, 2) check (amount > 0));
"""
H2 = DATABASE.replace("URL", "jdbc:h2:./shop;MODE=PostgreSQL")
POSTGRES = DATABASE.replace("URL", "jdbc:postgresql://db.example/shop") + "services: [{name: db, image: 'postgres:16'}]"

ORDER_STORE = """
from: direct:store
to:
  orders: "sql:insert into orders (id, amount) values (:#id, :#amount)?dataSource=#db"
  ledger: "sql:insert into ledger values (:#id, :#amount)?dataSource=#db"
steps:
  - transacted: {}
  - unmarshal: {json: {}}
  - to: {uri: "sql:insert into orders (id, amount) values (:#id, :#amount)?dataSource=#db"}
  - to: {uri: "sql:insert into ledger values (:#id, :#amount)?dataSource=#db"}
examples:
  - name: stored
    given: {body: {id: 2, amount: 9.5}}
    expect: {orders: [{body: {id: 2, amount: 9.5}}]}
    database:
      before: {orders: [{id: 1, amount: 1, placed: "2027-01-02 10:00:00", paid: true}]}
      after:
        orders: [{id: 2, amount: 9.5, placed: null, paid: false}, {ID: 1, placed: "2027-01-02T10:00:00", paid: true}]
        ledger: [{order_id: 2, amount: 9.5}]
  - name: rolled back
    given: {body: {id: 2, amount: -1}}
    expect: {error: true}
    database:
      before: {orders: [{id: 1, amount: 1}]}
      after: {orders: [{id: 1}], ledger: []}
"""


def build_order_store_design(project):
    return build_design_text(ORDER_STORE, project=project)
