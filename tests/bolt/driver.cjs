// Tests the server at BOLT_URL with Neo4j's JavaScript driver.

const assert = require("node:assert/strict");
const net = require("node:net");
const { after, beforeEach, test } = require("node:test");
const neo4j = require("neo4j-driver");

const { int, types } = neo4j;
const url = process.env.BOLT_URL;
const auth = neo4j.auth.basic("anyone", "sesame");
const driver = neo4j.driver(url, auth);
const endless = "UNWIND range(1, 9000) AS a UNWIND range(1, 9000) AS b UNWIND range(1, 9000) AS c";

const one = async (query, parameters) =>
  (await driver.executeQuery(query, parameters)).records[0].get(0);
const count = async () => (await one("MATCH (n) RETURN count(n)")).toNumber();
const ints = (...numbers) => numbers.map((number) => int(number));

beforeEach(() => driver.executeQuery("MATCH (n) DETACH DELETE n"));
after(() => driver.close());

test("each value means what it should, and can be stored", async () => {
  const moment = ints(1969, 12, 31, 23, 59, 59, 999999999);
  for (const [value, cypher] of [
    [false, "false"],
    [int(-17), "-17"],
    [int("9223372036854775807"), "9223372036854775807"],
    [0.1, "0.1"],
    [-Infinity, "-1.0 / 0.0"],
    ["größe 漢字 🦀", "'größe 漢字 🦀'"],
    [["a", "b"], "['a', 'b']"],
    [new types.Date(...ints(-44, 3, 15)), "date('-0044-03-15')"],
    [new types.Date(...ints(999999999, 12, 31)), "date('+999999999-12-31')"],
    [new types.LocalTime(...ints(1, 2, 3, 4)), "localtime('01:02:03.000000004')"],
    [new types.Time(...ints(1, 2, 3, 0, -5400)), "time('01:02:03-01:30')"],
    [new types.LocalDateTime(...moment), "localdatetime('1969-12-31T23:59:59.999999999')"],
    [new types.DateTime(...moment, int(7200)), "datetime('1969-12-31T23:59:59.999999999+02')"],
    [
      new types.DateTime(...ints(2026, 10, 25, 2, 30, 0, 0, 3600), "Europe/Oslo"),
      "datetime('2026-10-25T02:30+01:00[Europe/Oslo]')",
    ],
    [new types.Duration(...ints(14, -3, -1, 500000000)), "duration('P14M-3DT-0.5S')"],
    [new types.Point(int(7203), 1, 2.5), "point({x: 1, y: 2.5})"],
    [new types.Point(int(4979), 12, 55, 9), "point({longitude: 12, latitude: 55, height: 9})"],
  ]) {
    assert.equal(await one(`RETURN $value = ${cypher}`, { value }), true, cypher);
    assert.deepEqual(await one(`RETURN ${cypher}`), value);
    await driver.executeQuery("MERGE (n:Holder) SET n.value = $value", { value });
    assert.deepEqual(await one("MATCH (n:Holder) RETURN n.value"), value);
  }
  const value = { a: [null, NaN, { b: "x".repeat(70000) }], c: {} };
  assert.deepEqual(await one("RETURN $value", { value }), value);
});

test("nodes, relationships and paths have their parts", async () => {
  const { records, summary } = await driver.executeQuery(
    "CREATE p = (a:A {n: 'a'})-[r:R {w: 0.5}]->(b {n: 'b'})<-[:S]-(a) RETURN a, r, p, elementId(b)",
  );
  const [a, r, path, b] = records[0].values();
  assert.deepEqual([a.labels, a.properties], [["A"], { n: "a" }]);
  assert.deepEqual([r.type, r.properties], ["R", { w: 0.5 }]);
  assert.deepEqual([r.startNodeElementId, r.endNodeElementId], [a.elementId, b]);
  const steps = path.segments.map(({ start, relationship, end }) => [
    start.properties.n + relationship.type + end.properties.n,
    relationship.startNodeElementId,
  ]);
  assert.deepEqual(steps, [
    ["aRb", a.elementId],
    ["bSa", a.elementId],
  ]);
  const { nodesCreated, relationshipsCreated, propertiesSet } = summary.counters.updates();
  assert.deepEqual([nodesCreated, relationshipsCreated, propertiesSet], [2, 2, 3]);
  assert.equal(summary.queryType, "rw");
});

test("plans are given", async () => {
  const { summary } = await driver.executeQuery("PROFILE RETURN 1");
  assert.match(summary.profile.arguments["string-representation"], /1 row/);
});

test("errors have the codes of Neo4j", async () => {
  for (const [query, code] of [
    ["RETURN 1 +", "Statement.SyntaxError"],
    ["UNWIND [1, 0] AS i RETURN 1 / i", "Statement.ArithmeticError"],
    ["RETURN $missing", "Statement.ParameterMissing"],
    ["CREATE (a)-[:R]->() WITH a DELETE a", "Schema.ConstraintValidationFailed"],
  ]) {
    await assert.rejects(one(query), { code: `Neo.ClientError.${code}`, retryable: false });
  }
  await assert.rejects(one("RETURN $bytes", { bytes: new Int8Array(1) }), /byte arrays/);
  const stranger = neo4j.driver(url, neo4j.auth.basic("anyone", "wrong"));
  await assert.rejects(stranger.getServerInfo(), { code: "Neo.ClientError.Security.Unauthorized" });
  await stranger.close();
});

test("a transaction is all or nothing, with routing too", async () => {
  const routed = neo4j.driver(url.replace("bolt:", "neo4j:"), auth);
  const session = routed.session();
  const transaction = session.beginTransaction();
  await transaction.run("CREATE ()");
  await transaction.rollback();
  const failing = session.executeWrite(async (tx) => {
    await tx.run("CREATE ()");
    await tx.run("RETURN 1 / 0");
  });
  await assert.rejects(failing, /zero/);
  assert.equal(await count(), 0);
  await session.executeWrite((tx) => Promise.all([1, 2, 3].map(() => tx.run("CREATE ()"))));
  assert.equal(await count(), 3);
  await routed.close();
});

test("many statements can be started at once in a transaction", async () => {
  const session = driver.session();
  const results = await session.executeRead((tx) =>
    Promise.all(Array.from({ length: 100 }, (_, n) => tx.run("RETURN $n", { n }))),
  );
  assert.equal(results[99].records[0].get(0), 99);
  await session.close();
});

test("rows stream, and can be left unread", async () => {
  const session = driver.session({ fetchSize: 10 });
  let seen = 0;
  for await (const record of session.run(`${endless} RETURN c`)) {
    assert.equal(record.get(0).toNumber(), ++seen);
    if (seen === 95) break;
  }
  assert.equal((await session.run("RETURN 'next'")).records[0].get(0), "next");
  await session.close();
});

test("a dropped connection rolls back, and its client is told", async () => {
  const sockets = [];
  const relay = net.createServer((client) => {
    const server = net.connect(Number(new URL(url).port), "127.0.0.1");
    sockets.push(client, server);
    client.pipe(server).pipe(client);
  });
  await new Promise((listening) => relay.listen(0, "127.0.0.1", listening));
  const relayed = neo4j.driver(`bolt://127.0.0.1:${relay.address().port}`, auth);
  const transaction = relayed.session().beginTransaction();
  await transaction.run("CREATE (:Abandoned)");
  for (const socket of sockets) socket.destroy();
  await assert.rejects(transaction.commit());
  await driver.executeQuery("CREATE (:Next)");
  assert.equal(await count(), 1);
  await relayed.close();
  relay.close();
});
