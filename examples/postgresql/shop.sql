CREATE TABLE customers (id integer PRIMARY KEY, name text, city text);
CREATE TABLE purchases (id integer PRIMARY KEY, customer integer REFERENCES customers, product text NOT NULL);
ALTER TABLE purchases REPLICA IDENTITY FULL;
INSERT INTO customers VALUES (1, 'Ann', 'Oslo'), (2, 'Bo', 'Turku');
INSERT INTO purchases VALUES (1, 1, 'kayak');
