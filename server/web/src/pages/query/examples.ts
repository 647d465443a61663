export const EXAMPLES = [
  {
    name: "Time in each app",
    text: "MATCH (a:app)\nRETURN a.name AS app, time.length(a.secs) AS spent\nORDER BY a.secs DESC LIMIT 20",
  },
  {
    name: "Where you go from a file",
    text: "MATCH (f:file)-[t:then]->(next)\nRETURN f, t, next\nORDER BY t.count DESC LIMIT 25",
  },
  {
    name: "People and their tickets",
    text: "MATCH (p:person)-[c:co_occurs]-(t:ticket|pr)\nRETURN p, c, t\nORDER BY c.heat DESC LIMIT 25",
  },
  {
    name: "A time sheet for the week",
    text: "USE scope({from: '7 days ago'})\nMATCH (t:task)\nWITH time.format(t.first, '%F') AS day, t.name AS topic, sum(t.secs) AS secs\nRETURN day, topic, time.length(secs) AS spent\nORDER BY day DESC, secs DESC",
  },
  {
    name: "What you copied lately",
    text: "MATCH (e:event {kind: 'clipboard'})\nRETURN time.local(e.ts) AS time, e.app AS app, e.text AS text\nORDER BY e.ts DESC LIMIT 20",
  },
] as const;
