CREATE QUERY data_analysis_file($scope :: MAP = null, $task :: STRING = '', $excerpts :: INTEGER = 0)
DESCRIPTION 'The data-analysis context file: data sets, dashboards, queries, fields and figures'
AS
USE scope($scope)
CALL file_sources($task) YIELD sources, extent
WITH *, '(?i).*\\.(csv|tsv|xlsx?|xlsm|ods|numbers|parquet|jsonl|sql|sqlite|db|ipynb|r|rmd|qmd|rds|sav|dta|h5|h5ad|vcf|bam)' AS data
WITH *, [s IN sources WHERE s.kind IN ['spreadsheet', 'dashboard']
  OR EXISTS { MATCH (s)-[:holds]->(file:file) WHERE file.name =~ data }] AS analysis
WITH *, CASE size(analysis) WHEN 0 THEN sources ELSE analysis END AS near
RETURN extent,
  COLLECT { CALL file_things(sources, ['file'], 10, data) YIELD item RETURN item } AS datasets,
  COLLECT { CALL file_places(sources, ['spreadsheet', 'dashboard'], 6, 3) YIELD item RETURN item } AS sheets,
  COLLECT {
    CALL file_lines(sources, ['coding', 'terminal', 'spreadsheet', 'dashboard', 'other'],
      '\\bselect\\b.*\\bfrom\\b|\\b(group|order) by\\b|\\b(read_(csv|parquet|sql|excel|tsv)|groupby|pivot_table|ggplot)\\b'
        + '|%>%|^=[a-z]+\\(') YIELD item
    RETURN item
  } AS queries,
  COLLECT { CALL file_things(near, ['symbol'], 12, '[a-z0-9]+(_[a-z0-9]+)+') YIELD item RETURN item } AS fields,
  COLLECT {
    CALL file_lines(near, ['writing', 'reading', 'tickets', 'chat', 'mail', 'spreadsheet', 'dashboard', 'speech'],
      '\\b(columns?|rows?|defined as|excluded?|left out|decimals?|per ?cent|median|average|outliers?|spalten?|columnas?)\\b|口径|字段',
      8, 4) YIELD item
    RETURN item
  } AS rules,
  COLLECT {
    CALL file_lines(analysis + sources, null, '[0-9] ?[%€万]|[$€£¥] ?[0-9]|\\b[0-9]{1,3}(,[0-9]{3})+\\b|\\b[0-9]{2,}\\.[0-9]{2}\\b', 10) YIELD item
    RETURN item
  } AS figures,
  COLLECT { CALL file_copies(sources, $task, '.*[0-9].*') YIELD item RETURN item } AS copies,
  COLLECT {
    CALL file_follow_ups(analysis + [s IN sources WHERE s:meeting OR s.kind IN ['chat', 'mail', 'tickets']], 40) YIELD item
    WITH item WHERE item.place IN [s IN analysis | s.name] OR item.text =~
      '(?i).*(data|number|figure|report|chart|plot|sheet|csv|sample|metric|query|table|total|daten|zahlen|datos|数据|报表).*'
    RETURN item LIMIT 10
  } AS follow_ups,
  COLLECT { CALL file_places(near, null, $excerpts, 12) YIELD item RETURN item } AS excerpts
