/** How an experiment is shown: in the terminal, as tables for pandas, and as a page. */
@NullMarked
package dev.troupe.internal.tune.view;

import org.jspecify.annotations.NullMarked;
