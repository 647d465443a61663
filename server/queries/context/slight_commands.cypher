CREATE QUERY slight_commands()
DESCRIPTION 'A pattern for the commands that only look around, such as ls, and so are not worth reporting'
AS
RETURN '(cd|ls|ll|pwd|clear|exit|history|cat|less|man|n?vim?|nano|git (status|log|diff))( .*)?' AS slight_job
