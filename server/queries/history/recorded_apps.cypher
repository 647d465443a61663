CREATE QUERY recorded_apps()
DESCRIPTION 'Every name under which an app was recorded'
AS
CALL () {
  MATCH (frame:frame) RETURN DISTINCT frame.app AS name
  UNION
  // An app's node outlives the frames that have expired.
  MATCH (app:app) WHERE NOT EXISTS { (app)-[:seen_in]->(:frame) } RETURN app.name AS name
}
RETURN name ORDER BY name
