// Fails if the UI's source has Cypher of its own. The UI must call a stored query from server/queries/
// instead, so that users and agents can read and run the same query.
import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";

/** The check looks for single clauses, so that it also finds a query that is joined from pieces. */
const CLAUSE =
  /\b(MATCH|RETURN|UNWIND|YIELD|WHERE|CALL|CREATE|MERGE|ORDER BY|DETACH DELETE)\b|\bUSE \w+\(/;

/** These files hold the Query page's examples, the statements that its forms write and its keywords. */
const EXEMPT_FILES = ["pages/query/examples.ts", "pages/query/statements.ts", "widgets/cypher.ts"];

/** These pieces of text are allowed, each in one file. */
const EXEMPT_TEXT = {
  // The Query page lists the catalog with this statement.
  "api/queries.ts": ["`CALL db."],
  // Empty fields show these examples.
  "pages/workflows/pipe-form.tsx": ['placeholder="MATCH (a:app) RETURN a.name, a.secs"'],
  "widgets/editor.ts": ['placeholder("MATCH (f:file)-[:then]->(next) RETURN f.name, next.name")'],
};

const source = fileURLToPath(new URL("src", import.meta.url));
for (const entry of readdirSync(source, { recursive: true })) {
  const file = entry.replaceAll(sep, "/");
  if (!/\.tsx?$/.test(file) || EXEMPT_FILES.includes(file)) continue;
  let text = readFileSync(join(source, file), "utf8");
  for (const allowed of EXEMPT_TEXT[file] ?? []) text = text.replace(allowed, "");
  for (const [index, line] of text.split("\n").entries()) {
    const isComment = /^\s*(\/\/|\/?\*)/.test(line);
    if (isComment || !CLAUSE.test(line)) continue;
    console.error(
      `src/${file}:${index + 1} has Cypher. Move it to server/queries/ and use call().`,
    );
    process.exitCode = 1;
  }
}
