/** What to implement so that the autoscaler can start and stop nodes on your machines. See {@link dev.troupe.provider.NodeProvider}. */
@NullMarked
package dev.troupe.provider;

import org.jspecify.annotations.NullMarked;
