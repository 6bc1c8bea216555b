import java.net.InetSocketAddress;
import java.util.HashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.server.Server;

/** Apache Iceberg's own REST server, on loopback. The arguments are a port and the catalog's properties as name=value. */
class IcebergCatalog {
  public static void main(String[] arguments) throws Exception {
    var properties = new HashMap<String, String>();
    for (int i = 1; i < arguments.length; i++) {
      var pair = arguments[i].split("=", 2);
      properties.put(pair[0], pair[1]);
    }
    var catalog = new JdbcCatalog();
    catalog.setConf(new Configuration());
    catalog.initialize("test", properties);
    var context = new ServletContextHandler();
    context.addServlet(new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(catalog))), "/*");
    var server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])));
    server.setHandler(context);
    server.start();
    server.join();
  }
}
