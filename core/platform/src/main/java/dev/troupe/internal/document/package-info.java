/** Reads the YAML and JSON files that users write, and refuses a mistake with its file, its line and a suggestion. */
@NullMarked
package dev.troupe.internal.document;

import org.jspecify.annotations.NullMarked;
