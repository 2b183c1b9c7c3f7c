-- Version 1 kept a dump's URL as it was given.
UPDATE registered_dumps SET path = path_without_credentials(path) WHERE instr(path, '://');
UPDATE journal SET result = text_without_credentials(result)
WHERE tool IN ('triage_dumps', 'get_buckets') AND result IS NOT NULL;
