"""What each parameter of the API is, and a sound value for it. Values are C expressions.

A handle that is not listed comes from the first function that makes one, and a struct is zeroed but
for its size. Any other parameter that no row covers fails the test.
"""

# Numbers by their name. An index has entries to run out of; a code has a name for the unknown.
INDEXES = {"index", "id", "side", "frame", "position", "module", "bit"}
CODES = {"format", "cause", "type", "kind", "pass", "policy"}
FLAGS = {"flags", "profile_flags"}
AMOUNTS = {
    **dict.fromkeys(["count", "input_count", "module_count", "depth", "size", "capacity"], "1"),
    **dict.fromkeys(["total", "head", "samples", "threshold", "checksum", "attributes"], "1"),
    **dict.fromkeys(["target", "percent", "cutoff", "signal_number", "value"], "1"),
    "group_size": "2",
    "code": "SPROF_ERROR_LOSS",
    "fd": 'open("first.afdo", O_RDONLY)',
}

# Strings by their name. Those in REQUIRED may not be NULL.
STRINGS = {"path": '"first.afdo"', "cause": '"why"', "text": '"1"', "name": '"main"'}
STRINGS |= dict.fromkeys(["label", "keep", "drop"], "NULL")
REQUIRED = {"path", "cause"}

# By "FUNCTION PARAMETER", "TYPE PARAMETER" or "TYPE", without const; the first that fits.
SECOND = 'MADE(sprof_profile, sprof_profile_open("second.afdo", NULL, NULL, &out))'
LINES = SECOND.replace("second.afdo", "lines.afdo")  # the sources below have no probes
VALUES = {
    "sprof_output_open path": '"written"',
    "sprof_profile_save path": '"written"',
    "sprof_patch_read path": '"/dev/null"',
    "sprof_patch_parse text": '"\\n"',
    "sprof_llvm_remapping_read path": '"/dev/null"',
    "void * remapping": "NULL",
    "sprof_list_read path": '"names"',
    "sprof_module_read_list path": '"names"',
    "sprof_source_map_open path": '"/proc/self/exe"',
    "sprof_overlap_new test": "profile()",  # the second may be of another kind
    "sprof_annotation_new profile": LINES,
    "sprof_locator_new profile": LINES,
    "sprof_profile * new_profile": SECOND,
    "sprof_profile *": 'MADE(sprof_profile, sprof_profile_open("first.afdo", NULL, NULL, &out))',
    "sprof_output *": "MADE(sprof_output, sprof_output_open_memory(&out))",
    "sprof_function *": "decoded()",
    "sprof_symbols *": "symbols()",
    "sprof_module *": '&(sprof_module){&(sprof_module_function){.name = {"main", 4, 0}}, 1, 0}',
    "sprof_sources *": "&(sprof_sources){.function_count = 1, .functions = "
    '&(sprof_source_function){.name = {"main", 4, 0}, .file = SPROF_NONE}}',
    "sprof_tree *": "MADE(sprof_tree, sprof_tree_new(profile(), NULL, &out))",
    "sprof_summary *": "NULL",
    "sprof_name": 'sprof_name_of("main")',
    "bool": "false",
    "void * context": "NULL",
    "void * bytes": '"f:1:1\\n"',
    "sprof_guid_fn": "ignore_guid",
    "sprof_record_fn": "ignore_record",
    "sprof_finding_fn": "ignore_finding",
    "LLVMModuleRef": 'LLVMModuleCreateWithNameInContext("empty", LLVMContextCreate())',
}

# Fields that a struct needs, and those that make a call warn.
FIELDS = {
    "sprof_input": '.path = "first.afdo"',
    "sprof_set_module": ".symbols = symbols()",
    "sprof_write_options": ".format = SPROF_FORMAT_TEXT",
    "sprof_record_options": '.command = (const char *const[]){"true", NULL}',
}

# Structs without a size whose flags the caller sets.
FLAGGED = {"sprof_set_module"}
