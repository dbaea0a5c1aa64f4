/** How a head has its instances launched by another process, which alone has the right to. */
@NullMarked
package dev.troupe.internal.provisioner;

import org.jspecify.annotations.NullMarked;
